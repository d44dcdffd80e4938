package dev.converge.servicenow.read;

import dev.converge.record.Key;
import dev.converge.record.TableSchema;
import dev.converge.record.condition.Condition;
import dev.converge.record.condition.ConditionTerm.Operator;
import dev.converge.servicenow.InstanceSettings;
import dev.converge.servicenow.http.TruncatedResponseException;
import dev.converge.status.Threads;
import dev.converge.table.KeyRange;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/**
 * Divides a query's rows into ranges of {@code sys_id} that take about as long to read. Every bound
 * is hexadecimal, so that the ranges are disjoint in any collation. Any thread may call it.
 */
public final class IdRangeSplitter {
  private static final String ID = TableSchema.DEFAULT_KEY;
  private static final int PREFIXES = 0x10000;
  private static final Duration COUNT_LIFETIME = Duration.ofMinutes(1);

  /** How far the share of the rows in the first third of the prefixes may be from a third. */
  private static final double TOLERANCE = 0.03;

  /** The rows that are read to find one bound, as some may be hidden. */
  private static final int CANDIDATES = 20;

  private record Counts(
      Condition where, Optional<Long> all, Optional<Long> firstThird, Instant until) {}

  private final TableApi api;
  private final TablePager pager;
  private final InstanceSettings settings;
  private final Clock clock;
  private final Map<String, Counts> counts = new ConcurrentHashMap<>();

  public IdRangeSplitter(TableApi api, TablePager pager, InstanceSettings settings, Clock clock) {
    this.api = api;
    this.pager = pager;
    this.settings = settings;
    this.clock = clock;
  }

  /** Counts the rows, and asks at the same time what a split that follows soon would ask next. */
  public Optional<Long> countAhead(TableQuery query) {
    List<Optional<Long>> answers =
        Threads.together(
            "split",
            List.<Callable<Optional<Long>>>of(
                () -> api.countInPieces(query), () -> countFirstThird(query)));
    counts.put(
        query.table(),
        new Counts(
            query.where(), answers.get(0), answers.get(1), clock.instant().plus(COUNT_LIFETIME)));
    return answers.get(0);
  }

  /** At most so many ranges. Generated ids are spread evenly, so usually no row need be read. */
  public List<KeyRange> split(TableQuery query, int parts) {
    Optional<Counts> ahead =
        Optional.ofNullable(counts.remove(query.table()))
            .filter(known -> known.where().equals(query.where()))
            .filter(known -> known.until().isAfter(clock.instant()));
    Optional<Long> rows = ahead.map(Counts::all).orElseGet(() -> api.countInPieces(query));
    if (rows.isEmpty()) {
      return even(parts);
    }
    long pageSize = pager.pageSizeOfScan(query);
    if (rows.get() / pageSize < parts) {
      // Ranges beyond the connections fill the pauses between pages. They cost no more requests
      // where each connection would need another page anyway.
      long pagesEach = 1 + rows.get() / (pageSize * settings.connections());
      long useful = Math.min(settings.connections() * pagesEach, rows.get() / settings.pageSize());
      return even((int) Math.min(parts, useful));
    }
    // Imported rows can have any ids, such as consecutive numbers.
    boolean isUneven =
        ahead
            .map(Counts::firstThird)
            .orElseGet(() -> countFirstThird(query))
            .filter(third -> Math.abs((double) third / rows.get() - 1.0 / 3) > TOLERANCE)
            .isPresent();
    List<Key> bounds = isUneven ? sampled(query, rows.get(), parts) : List.of();
    return bounds.isEmpty() ? even(parts) : KeyRange.between(bounds);
  }

  private static List<KeyRange> even(int parts) {
    return KeyRange.between(
        IntStream.range(1, Math.min(parts, PREFIXES))
            .mapToObj(i -> Key.of(prefix(i, Math.min(parts, PREFIXES))))
            .toList());
  }

  private static String prefix(int part, int parts) {
    return "%04x".formatted((long) PREFIXES * part / parts);
  }

  private Optional<Long> countFirstThird(TableQuery query) {
    return query.pieces().size() == 1
        ? api.count(query.and(Condition.of(ID, Operator.AT_MOST, prefix(1, 3))))
        : Optional.empty();
  }

  private List<Key> sampled(TableQuery query, long rows, int parts) {
    List<Callable<Optional<String>>> reads = new ArrayList<>();
    IntStream.range(1, parts).forEach(i -> reads.add(() -> idAt(query, rows * i / parts)));
    return Threads.together("split", reads).stream()
        .flatMap(Optional::stream)
        .sorted()
        .distinct()
        .map(Key::of)
        .toList();
  }

  private Optional<String> idAt(TableQuery query, long offset) {
    try {
      return api
          .list(query.only(List.of()), List.of("ORDERBY" + ID), CANDIDATES, offset, false)
          .rows()
          .stream()
          .map(row -> String.valueOf(row.get(ID)))
          .filter(id -> PageOrder.HEXADECIMAL.matcher(id).matches() && TableQuery.canHold(id))
          .findFirst();
    } catch (TruncatedResponseException e) {
      // Its two ranges become one.
      return Optional.empty();
    }
  }
}
