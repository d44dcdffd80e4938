/** Executions and the daemon's status, as text, JSON, CSV and PDF. */
@NullMarked
package dev.converge.report;

import org.jspecify.annotations.NullMarked;
