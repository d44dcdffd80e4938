package dev.converge.testkit.servicenow;

import static java.util.Objects.requireNonNullElse;

import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** The rows of one table hierarchy, indexed by id and by time. Ids order without regard to case. */
final class Storage {
  static final String ID = "sys_id";

  private final String timeField;
  private final NavigableMap<String, Map<String, String>> byId = new TreeMap<>();
  private final NavigableMap<String, Map<String, String>> byTime = new TreeMap<>();

  Storage(String timeField) {
    this.timeField = timeField;
  }

  synchronized @Nullable Map<String, String> get(String id) {
    return byId.get(folded(id));
  }

  synchronized void put(Map<String, String> row) {
    String id = folded(row.getOrDefault(ID, ""));
    remove(id);
    byId.put(id, row);
    byTime.put(row.getOrDefault(timeField, "") + id, row);
  }

  synchronized void remove(String id) {
    Map<String, String> old = byId.remove(folded(id));
    if (old != null) {
      byTime.remove(old.getOrDefault(timeField, "") + folded(id));
    }
  }

  /** Gives the reader the matching rows in the query's order, for as long as nothing changes. */
  synchronized <T> T select(
      EncodedQuery query,
      Predicate<Map<String, String>> ofTable,
      Function<Stream<Map<String, String>>, T> reader) {
    List<String> ids = query.listed(ID);
    List<String> order = query.order();
    Collection<Map<String, String>> candidates;
    boolean sorted;
    if (ids != null) {
      candidates = ids.stream().map(this::get).filter(Objects::nonNull).distinct().toList();
      sorted = false;
    } else if (query.lowest(timeField) != null || order.indexOf(timeField) == 0) {
      candidates = within(byTime, query, timeField).values();
      sorted = order.equals(List.of(timeField, ID));
    } else if (order.equals(List.of("DESC" + timeField))) {
      candidates = byTime.descendingMap().values();
      sorted = true;
    } else {
      candidates = within(byId, query, ID).values();
      sorted = order.equals(List.of(ID));
    }
    // A stream over a part of a tree would first walk all of it, to learn its size.
    Stream<Map<String, String>> rows =
        StreamSupport.stream(
                Spliterators.spliteratorUnknownSize(candidates.iterator(), Spliterator.ORDERED),
                false)
            .filter(ofTable)
            .filter(query::matches);
    return reader.apply(sorted || order.isEmpty() ? rows : rows.sorted(query.comparator()));
  }

  private static NavigableMap<String, Map<String, String>> within(
      NavigableMap<String, Map<String, String>> index, EncodedQuery query, String field) {
    String from = folded(requireNonNullElse(query.lowest(field), ""));
    String to = folded(requireNonNullElse(query.highest(field), "")) + Character.MAX_VALUE;
    return from.compareTo(to) > 0 ? new TreeMap<>() : index.subMap(from, true, to, true);
  }

  static String folded(String text) {
    return text.toLowerCase(Locale.ROOT);
  }
}
