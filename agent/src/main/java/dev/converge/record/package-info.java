/** Values, rows, keys, schemas and conditions: what every other package speaks of. */
@NullMarked
package dev.converge.record;

import org.jspecify.annotations.NullMarked;
