package dev.converge.digest;

import com.dynatrace.hash4j.hashing.HashValue128;
import com.dynatrace.hash4j.hashing.Hashing;
import dev.converge.record.Key;
import org.jspecify.annotations.Nullable;

/**
 * A set of keys, each with a version or none, kept as 128-bit hashes. One thread fills it, and any
 * may then read it.
 */
public final class KeySet {
  /** With a third of the slots left free. */
  public static final int BYTES_PER_KEY = 24;

  // Each slot is two longs, and free while both are zero.
  private final long[] slots;
  private int room;

  public KeySet(int mostKeys) {
    room = mostKeys;
    slots = new long[2 * (mostKeys + mostKeys / 2 + 1)];
  }

  /** Adds a key, unless the set is full. */
  public boolean add(Key key, @Nullable String version) {
    if (room == 0) {
      return false;
    }
    room--;
    HashValue128 hash = hash(key, version);
    int at = find(hash);
    slots[at] = hash.getMostSignificantBits();
    slots[at + 1] = hash.getLeastSignificantBits();
    return true;
  }

  public boolean contains(Key key, @Nullable String version) {
    return !isFree(find(hash(key, version)));
  }

  /** The slot that holds a hash, or else the free one where it belongs. */
  private int find(HashValue128 hash) {
    long high = hash.getMostSignificantBits();
    int at = 2 * Math.floorMod(high, slots.length / 2);
    while (!isFree(at) && (slots[at] != high || slots[at + 1] != hash.getLeastSignificantBits())) {
      at = (at + 2) % slots.length;
    }
    return at;
  }

  private boolean isFree(int at) {
    return (slots[at] | slots[at + 1]) == 0;
  }

  private static HashValue128 hash(Key key, @Nullable String version) {
    String encoded = key.encode();
    return Hashing.xxh3_128()
        .hashCharsTo128Bits(version == null ? encoded : encoded + '\0' + version);
  }
}
