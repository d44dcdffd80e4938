package dev.converge.table;

import dev.converge.record.InvalidRecordException;
import dev.converge.record.Key;
import dev.converge.record.TableSchema;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Keys as a message lists them, and as a table holds them. An answer repeats the listed form. */
public final class ListedKeys {
  private final Map<Key, Key> canonical = new HashMap<>();

  private ListedKeys() {}

  /**
   * The keys of a list. One that is not of its columns' types can be no row's.
   *
   * @throws RefusedException if the table has no key, or one of another number of columns
   */
  public static ListedKeys of(TableSchema schema, Collection<Key> listed) {
    ListedKeys keys = new ListedKeys();
    for (Key key : listed) {
      if (key.parts().size() != schema.key().size()) {
        throw new RefusedException(
            "a listed key has %d parts, but the key of %s is %s"
                .formatted(key.parts().size(), schema.table(), schema.key()));
      }
      try {
        keys.canonical.put(key, schema.canonical(key));
      } catch (InvalidRecordException e) {
        keys.canonical.remove(key);
      }
    }
    return keys;
  }

  public Set<Key> canonical() {
    return new HashSet<>(canonical.values());
  }

  /** The canonical form of a listed key, or the key itself if it has none. */
  public Key canonical(Key listed) {
    return canonical.getOrDefault(listed, listed);
  }

  /** The refusal for a key, given in the settings, that two rows turn out to share. */
  public static RefusedException notUnique(TableSchema schema) {
    return new RefusedException(
        "two rows of %s have the same %s, so that is no key"
            .formatted(schema.table(), schema.key()));
  }
}
