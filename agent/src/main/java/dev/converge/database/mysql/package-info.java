/** MySQL and MariaDB, written by LOAD DATA. */
@NullMarked
package dev.converge.database.mysql;

import org.jspecify.annotations.NullMarked;
