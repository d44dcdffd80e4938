/** The command line: one class for each command. */
@NullMarked
package dev.converge.cli;

import org.jspecify.annotations.NullMarked;
