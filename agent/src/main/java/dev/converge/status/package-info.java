/** The log's events, each task's counters, and the one policy for waiting out a fault. */
@NullMarked
package dev.converge.status;

import org.jspecify.annotations.NullMarked;
