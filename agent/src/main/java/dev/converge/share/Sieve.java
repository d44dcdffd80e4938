package dev.converge.share;

import dev.converge.record.Condition;
import dev.converge.record.Key;
import dev.converge.record.Row;
import dev.converge.record.TableSchema;
import dev.converge.table.Selection;
import dev.converge.table.Source;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * Passes on the rows of one read, less those that a delete query selects and those whose record is
 * not mirrored. The source decides both, for many rows at a time.
 */
final class Sieve {
  private static final int BATCH_ROWS = 1_000;
  private static final int BATCH_BYTES = 4 << 20;

  private final Source source;
  private final TableSchema keyed;
  private final List<Condition> closed;
  private final List<SharedTable.Parent> parents;
  private final Consumer<Row> sink;
  private final List<Row> rows = new ArrayList<>();
  private long bytes;

  Sieve(
      Source source,
      TableSchema keyed,
      List<Condition> closed,
      List<SharedTable.Parent> parents,
      Consumer<Row> sink) {
    this.source = source;
    this.keyed = keyed;
    this.closed = closed;
    this.parents = parents;
    this.sink = sink;
  }

  void add(Row row) {
    rows.add(row);
    bytes += row.weight();
    if (rows.size() >= BATCH_ROWS || bytes >= BATCH_BYTES) {
      flush();
    }
  }

  void flush() {
    Set<Key> kept = parents.isEmpty() ? keysOf(rows) : new HashSet<>();
    for (SharedTable.Parent parent : parents) {
      kept.addAll(keysOf(belongingTo(parent, kept)));
    }
    for (Condition condition : closed) {
      source.lookUp(
          new Selection(keyed, condition), Set.copyOf(kept), row -> kept.remove(keyed.keyOf(row)));
    }
    rows.stream().filter(row -> kept.contains(keyed.keyOf(row))).forEach(sink);
    rows.clear();
    bytes = 0;
  }

  private List<Row> belongingTo(SharedTable.Parent parent, Set<Key> placed) {
    Map<Key, List<Row>> byRecord = new HashMap<>();
    for (Row row : rows) {
      String record = row.get(parent.column());
      if (record != null && !placed.contains(keyed.keyOf(row))) {
        byRecord.computeIfAbsent(Key.of(record), key -> new ArrayList<>()).add(row);
      }
    }
    TableSchema records = parent.table().schema().keeping(name -> false);
    List<Row> belonging = new ArrayList<>();
    parent
        .table()
        .lookUp(
            records,
            byRecord.keySet(),
            found -> belonging.addAll(byRecord.getOrDefault(records.keyOf(found), List.of())));
    return belonging;
  }

  private Set<Key> keysOf(List<Row> some) {
    return some.stream().map(keyed::keyOf).collect(Collectors.toCollection(HashSet::new));
  }
}
