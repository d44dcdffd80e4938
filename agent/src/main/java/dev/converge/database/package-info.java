/** SQL databases as sources and targets, over JDBC. */
@NullMarked
package dev.converge.database;

import org.jspecify.annotations.NullMarked;
