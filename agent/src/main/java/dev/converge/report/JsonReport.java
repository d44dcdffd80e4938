package dev.converge.report;

import static dev.converge.report.JsonOutput.text;
import static dev.converge.report.JsonOutput.texts;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.converge.ledger.Discrepancy;
import dev.converge.ledger.Execution;
import dev.converge.message.Findings;
import dev.converge.message.Plan;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;

/** An execution as a JSON object. */
final class JsonReport {
  private JsonReport() {}

  static void write(Listing listing, boolean withDiscrepancies, JsonGenerator json)
      throws IOException {
    json.writeStartObject();
    head(listing.execution(), json);
    if (withDiscrepancies) {
      json.writeArrayFieldStart("discrepancies");
      boolean complete =
          listing.visit(
              history -> history.rounds().forEach(row -> row(row, listing.showsValues(), json)));
      json.writeEndArray();
      json.writeBooleanField("truncated", !complete);
    }
    json.writeEndObject();
  }

  private static void head(Execution execution, JsonGenerator json) throws IOException {
    text(json, "id", execution.id());
    text(json, "table", execution.table());
    text(json, "state", execution.state());
    json.writeNumberField("rounds", execution.rounds());
    List<Long> figures = Words.figures(execution.counts());
    for (int i = 0; i < figures.size(); i++) {
      json.writeNumberField(Words.COUNT_NAMES.get(i), figures.get(i));
    }
    Plan plan = execution.plan();
    text(json, "kind", execution.kind());
    text(json, "depth", plan == null ? null : plan.scope().depth());
    json.writeObjectField("repair", plan == null ? null : plan.repair());
    text(json, "condition", plan == null ? null : plan.scope().condition());
    text(json, "where", plan == null ? null : plan.scope().where());
    texts(json, "shares", plan == null ? List.of() : plan.shares());
    text(json, "queue", execution.queue());
    text(json, "target_type", execution.targetType());
    text(json, "started_at", execution.startedAt());
    text(json, "ended_at", execution.endedAt());
    text(json, "cause", execution.cause());
    texts(json, "notes", execution.notes());
  }

  private static void row(Discrepancy row, boolean withValues, JsonGenerator json) {
    try {
      json.writeStartObject();
      if (row.key().parts().size() == 1) {
        text(json, "key", row.key());
      } else {
        texts(json, "key", row.key().parts());
      }
      json.writeNumberField("round", row.round());
      text(json, "kind", Words.constant(row.kind()));
      text(json, "status", Words.constant(row.status()));
      json.writeBooleanField("deleted", row.deleted());
      text(json, "target_version", row.evidence().version());
      json.writeArrayFieldStart("columns");
      for (Findings.Difference column : row.evidence().columns()) {
        json.writeStartObject();
        text(json, "name", column.name());
        if (withValues) {
          text(json, "source", column.source());
          text(json, "target", column.target());
        }
        json.writeEndObject();
      }
      json.writeEndArray();
      text(json, "reason", row.evidence().reason());
      json.writeEndObject();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
