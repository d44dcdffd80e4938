/** SQLite, in a file. */
@NullMarked
package dev.converge.database.sqlite;

import org.jspecify.annotations.NullMarked;
