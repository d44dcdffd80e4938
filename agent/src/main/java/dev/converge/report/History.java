package dev.converge.report;

import dev.converge.ledger.Discrepancy;
import dev.converge.record.Key;
import java.util.List;

/** One key's discrepancies, by round. */
record History(List<Discrepancy> rounds) {
  Key key() {
    return latest().key();
  }

  Discrepancy latest() {
    return rounds.get(rounds.size() - 1);
  }

  boolean isUnresolved() {
    return latest().status() == Discrepancy.Status.UNRESOLVED;
  }
}
