package dev.converge.report;

import dev.converge.ledger.Discrepancy;
import dev.converge.ledger.Execution;
import dev.converge.message.Plan;
import dev.converge.message.Scope;
import dev.converge.status.Event;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.QuoteMode;
import org.jspecify.annotations.Nullable;

/** Executions as one flat table for a spreadsheet. */
final class CsvReport {
  /** Without it, Excel reads the file in the system's code page. */
  private static final char BYTE_ORDER_MARK = '\uFEFF';

  /** No spreadsheet takes what follows this for a formula, a number or a date. */
  private static final String TEXT_MARK = "'";

  private static final CSVFormat FORMAT =
      CSVFormat.RFC4180.builder().setQuoteMode(QuoteMode.NON_NUMERIC).get();
  private static final List<String> KEY_HEADINGS =
      List.of("key", "round", "discrepancy", "status", "target_version", "columns", "reason");
  private static final List<String> EXECUTION_HEADINGS =
      Stream.of(
              List.of("id", "table", "state", "rounds"),
              Words.COUNT_NAMES,
              List.of("kind", "depth", "condition", "where", "shares", "target_type"),
              List.of("started_at", "ended_at", "cause", "notes"))
          .flatMap(List::stream)
          .toList();

  private CsvReport() {}

  /** A row for each key and round, each with the execution's columns; with no keys, those alone. */
  static void write(Listing listing, PrintWriter out) {
    out.print(BYTE_ORDER_MARK);
    print(KEY_HEADINGS, EXECUTION_HEADINGS, out);
    List<Object> execution = cells(listing.execution());
    AtomicBoolean any = new AtomicBoolean();
    boolean complete =
        listing.visit(
            history -> {
              any.set(true);
              history.rounds().forEach(row -> print(cells(row, listing), execution, out));
            });
    if (!complete || !any.get()) {
      print(List.of("", "", "", "", "", "", complete ? "" : listing.cutShort()), execution, out);
    }
  }

  static void table(Iterable<Execution> executions, PrintWriter out) {
    out.print(BYTE_ORDER_MARK);
    print(List.of(), EXECUTION_HEADINGS, out);
    executions.forEach(execution -> print(List.of(), cells(execution), out));
  }

  private static List<Object> cells(Discrepancy row, Listing listing) {
    String version = row.evidence().version();
    return List.of(
        // Always marked, as which words are dates or truth values depends on the reader's language.
        TEXT_MARK + Event.printable(row.key().toString()),
        row.round(),
        Words.constant(row.kind()),
        Words.constant(row.status()),
        version == null ? "" : TEXT_MARK + Event.printable(version),
        text(listing.columns(row)),
        text(row.evidence().reason()));
  }

  private static List<Object> cells(Execution execution) {
    Optional<Plan> plan = Optional.ofNullable(execution.plan());
    Optional<Scope> scope = plan.map(Plan::scope);
    return Stream.<List<?>>of(
            List.of(
                text(execution.id()),
                text(execution.table()),
                execution.state(),
                execution.rounds()),
            Words.figures(execution.counts()),
            List.of(
                execution.kind(),
                scope.map(known -> known.depth().toString()).orElse(""),
                text(scope.map(Scope::condition).orElse("")),
                text(scope.map(Scope::where).orElse("")),
                text(String.join(", ", plan.map(Plan::shares).orElse(List.of()))),
                text(execution.targetType()),
                execution.startedAt(),
                Objects.toString(execution.endedAt(), ""),
                text(execution.cause()),
                text(String.join("; ", execution.notes()))))
        .<Object>flatMap(List::stream)
        .toList();
  }

  private static String text(@Nullable String text) {
    if (text == null || text.isEmpty()) {
      return "";
    }
    return (Character.isLetter(text.codePointAt(0)) ? "" : TEXT_MARK) + Event.printable(text);
  }

  private static void print(List<?> first, List<?> rest, PrintWriter out) {
    try {
      StringBuilder line = new StringBuilder();
      FORMAT.printRecord(line, Stream.concat(first.stream(), rest.stream()).toArray());
      out.append(line);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
