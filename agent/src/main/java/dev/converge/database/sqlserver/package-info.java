/** SQL Server, written by bulk copy and MERGE. */
@NullMarked
package dev.converge.database.sqlserver;

import org.jspecify.annotations.NullMarked;
