/** What the agent remembers: stored acks, executions, jobs and source positions. */
@NullMarked
package dev.converge.ledger;

import org.jspecify.annotations.NullMarked;
