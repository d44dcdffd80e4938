package dev.converge.cli;

import dev.converge.daemon.Agent;
import dev.converge.daemon.Errand;
import dev.converge.daemon.UsageException;
import dev.converge.ledger.Execution;
import dev.converge.ledger.Ledger;

/** Finds what a command's argument names in the ledger, and the queue that it belongs to. */
final class Subject {
  private Subject() {}

  static Execution execution(Ledger ledger, String id) {
    return ledger
        .read(books -> books.executions().find(id))
        .orElseThrow(
            () ->
                new UsageException(
                    "there is no execution " + id + "; list them with: agent executions"));
  }

  static Errand errandOn(Agent agent, String queue) {
    return new Errand(
        agent,
        agent.settings().monitored().stream()
            .filter(connection -> connection.queue().equals(queue))
            .findFirst()
            .orElseThrow(
                () -> new UsageException("the settings no longer monitor queue " + queue)));
  }
}
