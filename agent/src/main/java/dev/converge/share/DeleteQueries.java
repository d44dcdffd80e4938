package dev.converge.share;

import dev.converge.ledger.Execution;
import dev.converge.record.Condition;
import dev.converge.record.Key;
import dev.converge.record.Row;
import dev.converge.record.TableSchema;
import dev.converge.table.Range;
import dev.converge.table.RefusedException;
import dev.converge.table.Selection;
import dev.converge.table.Source;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Runs a table's delete queries. They only nominate: each key is looked up before it is deleted.
 */
final class DeleteQueries {
  private static final int VALUES_PER_PART = 5_000;

  private final Stint stint;
  private final Source source;

  /** What the last run nominated, which a poll need not nominate again for the overlap's sake. */
  private final Map<String, Set<Key>> nominated = new HashMap<>();

  /**
   * How far a query has been read.
   *
   * @param reached counts only once the execution has converged, or at once if there is none
   */
  private record Position(
      @Nullable String settled, @Nullable String reached, @Nullable String execution) {}

  DeleteQueries(Stint stint, Source source) {
    this.stint = stint;
    this.source = source;
  }

  /**
   * Runs every query for a job. A job that sees only some rows, or deletes none, moves no position.
   */
  void runAll(SharedTable table, FirstPass pass, boolean advances) {
    for (TableSettings.DeleteQuery query : table.settings().deletes().queries()) {
      Position next = run(table, query, pass, key -> true);
      if (advances && query.since() != null) {
        stint.savePosition(
            name(table, query), new Position(next.settled(), next.reached(), pass.execution()));
      }
    }
  }

  /**
   * Runs the queries that read only what is new. Call what it returns once the pass is finished.
   */
  Runnable runIncremental(SharedTable table, FirstPass pass) {
    List<Runnable> advances = new ArrayList<>();
    for (TableSettings.DeleteQuery query : table.settings().deletes().queries()) {
      if (query.since() != null) {
        String name = name(table, query);
        Set<Key> before = nominated.getOrDefault(name, Set.of());
        Set<Key> now = new HashSet<>();
        Position next =
            run(
                table,
                query,
                pass,
                key -> (now.size() >= Overlap.REMEMBERED || now.add(key)) && !before.contains(key));
        advances.add(
            () -> {
              nominated.put(name, now);
              if (!Objects.equals(next.settled(), next.reached())) {
                stint.savePosition(name, next);
              }
            });
      }
    }
    return () -> advances.forEach(Runnable::run);
  }

  private Position run(
      SharedTable table, TableSettings.DeleteQuery query, FirstPass pass, Predicate<Key> isNew) {
    TableSchema whole =
        stint
            .patience()
            .get(() -> source.schema(query.table()))
            .orElseThrow(() -> new RefusedException("the source has no table " + query.table()));
    TableMap.requireColumn(whole, query.field());
    TableSchema named = whole.keeping(query.field()::equals);
    String since = query.since();
    String settled = since == null ? null : settled(name(table, query));
    String reached = null;
    Condition rows = query.condition();
    if (since != null) {
      TableMap.requireColumn(whole, since);
      reached =
          stint
              .patience()
              .get(
                  () ->
                      Optional.ofNullable(
                          source.highest(new Selection(whole, query.condition()), since)))
              .map(Overlap::notInFuture)
              .orElse(null);
      rows =
          rows.and(
              Overlap.since(since, Overlap.before(settled, TableSettings.Poll.DEFAULT_OVERLAP)));
    }
    Selection selection = new Selection(named, rows);
    List<String> columns = matched(table, query);
    Set<Key> values = new LinkedHashSet<>();
    Consumer<Row> nominate =
        row -> {
          Optional.ofNullable(row.get(query.field()))
              .map(Key::of)
              .filter(isNew)
              .ifPresent(values::add);
          if (values.size() == VALUES_PER_PART) {
            pass.nominate(columns, values);
            values.clear();
          }
        };
    stint.patience().run(() -> source.scan(selection, Range.ALL, nominate));
    pass.nominate(columns, values);
    return new Position(settled, reached == null ? settled : reached, null);
  }

  private static List<String> matched(SharedTable table, TableSettings.DeleteQuery query) {
    String matches = query.matches();
    if (matches == null && table.schema().key().size() > 1) {
      throw new RefusedException(
          "the key of " + table.name() + " has several columns, so its delete_query needs matches");
    }
    String column =
        matches == null ? table.schema().key().get(0) : table.map().names().map(matches);
    TableMap.requireColumn(table.schema(), column);
    return List.of(column);
  }

  private @Nullable String settled(String name) {
    Position position = stint.position(name, Position.class).orElse(new Position(null, null, null));
    String execution = position.execution();
    boolean counts =
        execution == null
            || stint
                .read(books -> books.executions().find(execution))
                .filter(found -> found.state() == Execution.State.CONVERGED)
                .isPresent();
    return counts ? position.reached() : position.settled();
  }

  private static String name(SharedTable table, TableSettings.DeleteQuery query) {
    return String.join(
        " ",
        "deletes",
        table.name(),
        query.table(),
        query.field(),
        query.since(),
        query.condition().toString());
  }
}
