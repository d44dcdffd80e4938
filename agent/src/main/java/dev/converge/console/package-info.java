/** The read-only page, and the health and metrics beside it. */
@NullMarked
package dev.converge.console;

import org.jspecify.annotations.NullMarked;
