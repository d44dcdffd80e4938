package dev.converge.table;

import dev.converge.record.Key;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The rows after one key and up to another, in the order that their own system gives keys. */
public record Range(@Nullable Key after, @Nullable Key through) {
  public static final Range ALL = new Range(null, null);

  /** The ranges between these ascending keys, which together hold every key once. */
  public static List<Range> between(List<Key> bounds) {
    List<Range> ranges = new ArrayList<>();
    Key after = null;
    for (Key bound : bounds) {
      ranges.add(new Range(after, bound));
      after = bound;
    }
    ranges.add(new Range(after, null));
    return ranges;
  }

  public Range restAfter(Key last) {
    return new Range(last, through);
  }
}
