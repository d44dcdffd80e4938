/** Wires the roles together, and starts and stops them. */
@NullMarked
package dev.converge.daemon;

import org.jspecify.annotations.NullMarked;
