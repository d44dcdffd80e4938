package dev.converge.servicenow;

import dev.converge.record.Key;
import dev.converge.record.Row;
import dev.converge.table.Coverage;
import dev.converge.table.Range;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** Finds rows by key, and says when a key that was not found may exist all the same. */
record KeyLookUp(Pager pager) {
  Coverage find(Query query, Collection<Key> keys, Consumer<Row> sink) {
    Set<Key> missing = new LinkedHashSet<>(keys);
    Coverage coverage = Coverage.COMPLETE;
    if (missing.removeIf(key -> !key.parts().stream().allMatch(Query::canHold))) {
      coverage = new Coverage("a key of " + query.table() + " cannot be put in a query");
    }
    Ordering byKey = new Ordering(query.schema(), query.schema().key());
    // The instance may ignore case, and is asked only for a composite key's first part.
    Consumer<Row> exact =
        row -> {
          if (missing.remove(byKey.placeOf(row))) {
            sink.accept(row);
          }
        };
    if (!missing.isEmpty()) {
      among(query, missing).pieces().forEach(piece -> pager.glance(piece, exact));
    }
    if (!missing.isEmpty()) {
      // Only these are counted, so a row found cannot make up for a row hidden.
      Coverage counted = pager.scan(among(query, missing), Range.ALL, exact);
      coverage = missing.isEmpty() ? coverage : coverage.and(counted);
    }
    return coverage;
  }

  private static Query among(Query query, Set<Key> keys) {
    List<String> firstParts = keys.stream().map(key -> key.parts().get(0)).distinct().toList();
    return query.and(Conditions.in(query.schema().key().get(0), firstParts));
  }
}
