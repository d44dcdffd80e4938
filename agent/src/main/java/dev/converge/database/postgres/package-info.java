/** PostgreSQL, written by binary COPY. */
@NullMarked
package dev.converge.database.postgres;

import org.jspecify.annotations.NullMarked;
