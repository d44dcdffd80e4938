package dev.converge.report;

import dev.converge.ledger.Execution;
import dev.converge.ledger.Ledger;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What is known of one table on one queue.
 *
 * @param outcome its latest proof, or what has failed to converge since
 * @param proof its latest converged compare or audit
 */
public record TableStanding(Execution outcome, @Nullable Execution proof) {
  public static List<TableStanding> all(Ledger ledger) {
    return ledger.read(
        books -> {
          Map<List<String>, Execution> proofs = new HashMap<>();
          books.executions().lastProofs().forEach(proof -> proofs.put(place(proof), proof));
          return books.executions().lastOutcomes().stream()
              .map(outcome -> new TableStanding(outcome, proofs.get(place(outcome))))
              .toList();
        });
  }

  private static List<String> place(Execution execution) {
    return List.of(execution.queue(), execution.table());
  }

  public @Nullable Instant provedAt() {
    return proof == null ? null : proof.endedAt();
  }
}
