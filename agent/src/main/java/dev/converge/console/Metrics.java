package dev.converge.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.converge.ledger.Execution;
import dev.converge.ledger.Ledger;
import dev.converge.report.TableStanding;
import dev.converge.status.OutageException;
import dev.converge.status.TaskStatus;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.time.Instant;

/** Answers a scrape. Each has a registry of its own, so no series outlives its table. */
final class Metrics {
  private static final String TYPE = "text/plain; version=0.0.4; charset=utf-8";

  private Metrics() {}

  static void answer(Exchange exchange, Activity activity, Ledger ledger) throws IOException {
    PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    try {
      activity.tasks().forEach(task -> putTask(task, registry));
      activity
          .parked()
          .forEach(
              (queue, length) ->
                  Metric.PARKED_QUEUE_MESSAGES.put(registry, length.doubleValue(), "queue", queue));
      Metric.LEDGER_UP.put(registry, putLedger(ledger, registry) ? 1 : 0);
      new JvmMemoryMetrics().bindTo(registry);
      exchange.send(HttpURLConnection.HTTP_OK, TYPE, registry.scrape().getBytes(UTF_8));
    } finally {
      registry.close();
    }
  }

  private static void putTask(TaskStatus status, MeterRegistry registry) {
    String[] task = {"task", status.task()};
    Metric.APPLIED_RECORDS_TOTAL.put(registry, (double) status.applied(), task);
    Metric.PARKED_MESSAGES_TOTAL.put(registry, (double) status.parked(), task);
    Metric.BACKLOG_MESSAGES.put(registry, (double) status.backlog(), task);
    Metric.LAG_SECONDS.put(registry, status.lag().toMillis() / 1000.0, task);
    Metric.WAITING.put(registry, status.reasonForWaiting().isPresent() ? 1 : 0, task);
    status
        .freshness()
        .forEach(
            (table, at) ->
                Metric.TABLE_APPLIED_TIMESTAMP_SECONDS.put(
                    registry, seconds(at), "task", status.task(), "table", table));
  }

  /** The tasks' metrics matter most in an outage, so one of the ledger does not fail the scrape. */
  private static boolean putLedger(Ledger ledger, MeterRegistry registry) {
    try {
      TableStanding.all(ledger).forEach(table -> putTable(table, registry));
      for (Execution.State state : Execution.State.values()) {
        long count = ledger.read(books -> books.executions().count(state));
        Metric.EXECUTIONS.put(registry, (double) count, "state", state.toString());
      }
      return true;
    } catch (OutageException outage) {
      return false;
    }
  }

  private static void putTable(TableStanding standing, MeterRegistry registry) {
    Execution outcome = standing.outcome();
    String[] table = {"queue", outcome.queue(), "table", outcome.table()};
    Metric.TABLE_CONVERGED.put(
        registry, outcome.state() == Execution.State.CONVERGED ? 1 : 0, table);
    Metric.TABLE_UNRESOLVED_KEYS.put(registry, (double) outcome.counts().unresolved(), table);
    Instant provedAt = standing.provedAt();
    if (provedAt != null) {
      Metric.TABLE_PROOF_TIMESTAMP_SECONDS.put(registry, seconds(provedAt), table);
    }
  }

  private static double seconds(Instant time) {
    return time.toEpochMilli() / 1000.0;
  }
}
