/** Row hashes, block digests and the spill that lets one scan serve a whole drill-down. */
@NullMarked
package dev.converge.digest;

import org.jspecify.annotations.NullMarked;
