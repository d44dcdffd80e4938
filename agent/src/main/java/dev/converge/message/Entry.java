package dev.converge.message;

import dev.converge.record.Key;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A key with its version, or with null to speak of its existence alone. */
public record Entry(Key key, @Nullable String version) {
  public static List<Key> keys(List<Entry> entries) {
    return entries.stream().map(Entry::key).toList();
  }
}
