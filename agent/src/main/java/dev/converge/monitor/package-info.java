/** The role that stores acks, folds them into executions and asks for what is still wrong. */
@NullMarked
package dev.converge.monitor;

import org.jspecify.annotations.NullMarked;
