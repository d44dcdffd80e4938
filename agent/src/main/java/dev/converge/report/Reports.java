package dev.converge.report;

import dev.converge.ledger.Discrepancy;
import dev.converge.ledger.Execution;
import dev.converge.ledger.Ledger;
import java.io.PrintWriter;
import java.util.List;

/** Writes executions out. Each report streams from the ledger, and flushes what it is given. */
public final class Reports {
  private final Ledger ledger;

  public Reports(Ledger ledger) {
    this.ledger = ledger;
  }

  /** One execution for a terminal, with a line for each key. */
  public void text(Execution execution, PrintWriter out) {
    TextReport.write(listing(execution), out);
    out.flush();
  }

  /** A line for each execution. */
  public void table(List<Execution> executions, PrintWriter out) {
    TextReport.table(executions, out);
    out.flush();
  }

  /** One object, with its discrepancies. */
  public void json(Execution execution, PrintWriter out) {
    JsonOutput.write(out, json -> JsonReport.write(listing(execution), true, json));
  }

  /** An array of objects. */
  public void json(List<Execution> executions, boolean withDiscrepancies, PrintWriter out) {
    JsonOutput.write(
        out,
        json -> {
          json.writeStartArray();
          for (Execution execution : executions) {
            JsonReport.write(listing(execution), withDiscrepancies, json);
          }
          json.writeEndArray();
        });
  }

  /**
   * The statements that would repair every key, however many there are. Deletes come first, as a
   * stray row can hold a unique value that a repair needs.
   */
  public void sql(Execution execution, PrintWriter out) {
    for (boolean deletes : List.of(true, false)) {
      listing(execution)
          .scan(
              history -> {
                Discrepancy latest = history.latest();
                String statement = latest.evidence().sql();
                if (statement != null && latest.toDelete() == deletes) {
                  out.println(statement.endsWith(";") ? statement : statement + ";");
                }
                return true;
              });
    }
    out.flush();
  }

  private Listing listing(Execution execution) {
    return new Listing(ledger, execution);
  }
}
