/** Measures Converge from outside, beside its peers, and checks every result. */
@NullMarked
package dev.converge.bench;

import org.jspecify.annotations.NullMarked;
