/** Oracle, written by arrays of bound rows. */
@NullMarked
package dev.converge.database.oracle;

import org.jspecify.annotations.NullMarked;
