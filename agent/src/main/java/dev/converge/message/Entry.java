package dev.converge.message;

import dev.converge.record.Key;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A key with its version, or with null to speak of its existence alone. */
public record Entry(Key key, @Nullable String version) {
  /** The entries as a compare of that depth lists them. */
  public static List<Entry> at(Depth depth, List<Entry> entries) {
    return depth == Depth.KEYS
        ? entries.stream().map(e -> new Entry(e.key, null)).toList()
        : entries;
  }

  public static List<Key> keys(List<Entry> entries) {
    return entries.stream().map(Entry::key).toList();
  }
}
