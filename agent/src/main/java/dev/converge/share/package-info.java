/** The role that reads a source, publishes it and answers requests. */
@NullMarked
package dev.converge.share;

import org.jspecify.annotations.NullMarked;
