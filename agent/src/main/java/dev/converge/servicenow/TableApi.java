package dev.converge.servicenow;

import dev.converge.record.Row;
import dev.converge.table.RefusedException;
import io.github.resilience4j.retry.Retry;
import io.github.resilience4j.retry.RetryConfig;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** Single reads through the Table and Aggregate APIs. Any thread may call it. */
final class TableApi {
  private final Client client;
  private final Retry whileCutShort =
      Retry.of(
          "cut short",
          RetryConfig.custom()
              .maxAttempts(4)
              .waitDuration(Duration.ofMillis(50))
              .retryExceptions(CutShortException.class)
              .build());

  TableApi(Client client) {
    this.client = client;
  }

  /** Version 1 answers 404 where no row matches. */
  static String path(String table) {
    return "/api/now/v2/table/" + Query.escaped(table);
  }

  /**
   * The rows that the account may see, of those at that place in the order.
   *
   * @throws CutShortException if the instance could not give so many
   */
  List<Row> rows(Query query, List<String> ordering, int limit, long offset) {
    Reply reply = client.get(url(query, ordering, limit, offset) + "&sysparm_no_count=true");
    return new RowReader(query.schema()).read(accepted(reply, query));
  }

  /** As {@link #rows}, but only a request that is cut short time and again is given up. */
  List<Row> insistOn(Query query, List<String> ordering, int limit, long offset) {
    return whileCutShort.executeSupplier(() -> rows(query, ordering, limit, offset));
  }

  /** As {@link #rows}, for a request too small to be made smaller. */
  List<Row> few(Query query, List<String> ordering, int limit, long offset) {
    try {
      return insistOn(query, ordering, limit, offset);
    } catch (CutShortException e) {
      throw e.asOutage(query.table());
    }
  }

  /** How many rows match, hidden ones included, if the instance tells. */
  Optional<Long> count(Query query) {
    try {
      return whileCutShort.executeSupplier(() -> aggregate(query).or(() -> totalHeader(query)));
    } catch (CutShortException e) {
      return Optional.empty();
    }
  }

  /** The same for a query that may be too long for one URL. */
  Optional<Long> countInPieces(Query query) {
    Optional<Long> total = Optional.of(0L);
    for (Query piece : query.only(List.of()).pieces()) {
      total = total.flatMap(sum -> count(piece).map(count -> sum + count));
    }
    return total;
  }

  private Optional<Long> aggregate(Query query) {
    Reply reply =
        client.get(
            "/api/now/v1/stats/"
                + Query.escaped(query.table())
                + "?sysparm_count=true&"
                + query.filter(List.of()));
    if (!reply.succeeded()) {
      return Optional.empty();
    }
    return Optional.of(
        Reply.wholeNumber(reply.json().at("/result/stats/count").asText())
            .orElseThrow(() -> new CutShortException("the answer holds no count")));
  }

  /** The Aggregate API needs a role-based right to the table, which the Table API does not. */
  private Optional<Long> totalHeader(Query query) {
    return accepted(client.get(url(query.only(List.of()), List.of(), 1, 0)), query)
        .number("X-Total-Count");
  }

  private static String url(Query query, List<String> ordering, int limit, long offset) {
    return path(query.table())
        + "?"
        + String.join(
            "&",
            query.filter(ordering),
            query.projection(),
            "sysparm_limit=" + limit,
            "sysparm_offset=" + offset,
            "sysparm_suppress_pagination_header=true");
  }

  private static Reply accepted(Reply reply, Query query) {
    if (reply.succeeded()) {
      return reply;
    }
    String remedy =
        switch (reply.status()) {
          case 403 -> "; give the account a role that may read it, and allow web services on it";
          case 414 -> "; its condition is too long for a URL";
          default -> "";
        };
    throw new RefusedException("cannot read " + query.table() + ": " + reply.summary() + remedy);
  }
}
