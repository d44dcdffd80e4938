package dev.converge.database;

import dev.converge.database.dialect.StoredTable;
import dev.converge.record.InvalidRecordException;
import dev.converge.record.Key;
import dev.converge.record.TableSchema;
import dev.converge.record.Type;
import dev.converge.table.Change;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Which lane each change of a batch goes to: by its key, unless its table is kept whole.
 *
 * @param tables each table's one lane, or {@link #BY_KEY}
 */
record Placement(int lanes, Map<String, Integer> tables) {
  private static final int BY_KEY = -1;
  private static final int ROWS_PER_LANE = 100;
  private static final int SMALL_TABLES_PER_LANE = 4;

  static Placement of(List<Admitted> changes, Map<String, StoredTable> tables, int mostLanes) {
    int lanes = Math.max(1, Math.min(mostLanes, changes.size() / ROWS_PER_LANE));
    Map<String, Long> sizes =
        changes.stream().collect(Collectors.groupingBy(Admitted::table, Collectors.counting()));
    // Each table costs a lane a few round trips, so one with a small part of the batch is not
    // split.
    int small = changes.size() / (lanes * SMALL_TABLES_PER_LANE);
    Map<String, Integer> placed = new HashMap<>();
    tables.forEach(
        (name, table) -> {
          if (table.isEntangled()) {
            placed.put(name, 0);
          } else {
            placed.put(
                name,
                sizes.getOrDefault(name, 0L) < small
                    ? Math.floorMod(name.hashCode(), lanes)
                    : BY_KEY);
          }
        });
    return new Placement(lanes, placed);
  }

  List<List<Admitted>> share(List<Admitted> changes) {
    List<List<Admitted>> shares =
        Stream.<List<Admitted>>generate(ArrayList::new).limit(lanes).toList();
    for (Admitted change : changes) {
      int lane = tables.getOrDefault(change.table(), BY_KEY);
      shares.get(lane == BY_KEY ? laneOf(change.key()) : lane).add(change);
    }
    return shares;
  }

  private int laneOf(Key key) {
    return Math.floorMod(Likeness.of(key).hashCode(), lanes);
  }

  /** Texts that sort about as the changes' rows lie, or none if queue order may matter to one. */
  static List<String> inKeyOrder(
      List<Change> changes, Function<String, Optional<StoredTable>> known) {
    List<String> places = new ArrayList<>(changes.size());
    for (Change change : changes) {
      StoredTable table = known.apply(change.table()).orElse(null);
      if (table == null || table.isEntangled() || table.schema().key().isEmpty()) {
        return List.of();
      }
      try {
        TableSchema schema = table.schema();
        Key key = schema.keyOf(change.row());
        // The longer of two integers is the larger.
        boolean isInteger = schema.typeOf(schema.key().get(0)) == Type.INTEGER;
        int digits = isInteger ? key.parts().get(0).length() : 0;
        places.add(change.table() + (char) digits + Likeness.of(key));
      } catch (InvalidRecordException e) {
        return List.of();
      }
    }
    return places;
  }

  /** Whether a key that is in both batches is sure to have the same lane in each. */
  boolean agreesWith(Placement other) {
    return lanes == other.lanes
        && tables.entrySet().stream()
            .allMatch(
                table ->
                    other
                        .tables
                        .getOrDefault(table.getKey(), table.getValue())
                        .equals(table.getValue()));
  }
}
