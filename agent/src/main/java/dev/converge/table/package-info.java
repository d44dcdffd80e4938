/** What a source and a target can do, their faults, and the one rule for writing. */
@NullMarked
package dev.converge.table;

import org.jspecify.annotations.NullMarked;
