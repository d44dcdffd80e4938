package dev.converge.digest;

import static java.util.Objects.requireNonNull;

import dev.converge.record.Key;
import dev.converge.table.RefusedException;
import java.io.ByteArrayOutputStream;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The source's description of some blocks, one step finer: a large block as the digests of its
 * parts, a small one as its keys and row hashes.
 */
public final class Summary {
  private static final int LISTED_ROWS = 16;
  private static final int CUT_BITS = 6;
  private static final int MOST_SUSPECTS_IN_BLOCK = 64;

  private final Map<Long, Sums> cuts;
  private final Map<Long, List<Pair>> lists;

  /**
   * The blocks to cut finer, the keys that the target lacked, and those of other rows that differ.
   */
  public record Differences(List<Long> blocks, List<Key> lacking, List<Key> suspects) {}

  private Summary(Map<Long, Sums> cuts, Map<Long, List<Pair>> lists) {
    this.cuts = new TreeMap<>(cuts);
    this.lists = new TreeMap<>(lists);
  }

  public static Summary of(Scan source, List<Long> blocks) {
    Map<Long, Integer> cuts = new HashMap<>();
    List<Long> listed = new ArrayList<>();
    source
        .counts(blocks)
        .forEach(
            (block, rows) -> {
              int bits = cutBits(block, rows);
              if (rows <= LISTED_ROWS || bits == 0) {
                listed.add(block);
              } else {
                cuts.put(block, bits);
              }
            });
    return new Summary(source.cut(cuts), source.pairs(listed));
  }

  /** Enough bits for parts of about half a list's size, within what one step may cut. */
  private static int cutBits(long block, long rows) {
    int wanted = Long.SIZE - Long.numberOfLeadingZeros(rows / (LISTED_ROWS / 2));
    int most = block == 1 ? Scan.SUMMED_BITS : CUT_BITS;
    return Math.min(Math.min(wanted, most), Blocks.MAX_BITS - Blocks.bits(block));
  }

  /**
   * Compares it with the target's scan.
   *
   * @param extraOnly whether to nominate only keys that the source lacks
   */
  public Differences against(Scan target, boolean extraOnly) {
    List<Long> blocks = new ArrayList<>();
    Map<Long, Integer> bits = new HashMap<>();
    cuts.forEach((block, sums) -> bits.put(block, Integer.numberOfTrailingZeros(sums.size())));
    target
        .cut(bits)
        .forEach(
            (block, held) -> {
              for (int i = 0; i < held.size(); i++) {
                if (!held.agree(i, requireNonNull(cuts.get(block)))
                    && !(extraOnly && held.count(i) == 0)) {
                  blocks.add(block * held.size() + i);
                }
              }
            });
    // A block that is small in the source can be huge here, and an answer must stay bounded.
    List<Long> small = new ArrayList<>();
    target
        .counts(lists.keySet())
        .forEach(
            (block, rows) -> {
              int more = rows > MOST_SUSPECTS_IN_BLOCK ? cutBits(block, rows / 4) : 0;
              if (more == 0) {
                small.add(block);
              } else {
                IntStream.range(0, 1 << more).forEach(i -> blocks.add((block << more) + i));
              }
            });
    Set<Key> lacking = new LinkedHashSet<>();
    Set<Key> suspects = new LinkedHashSet<>();
    target
        .pairs(small)
        .forEach(
            (block, held) -> {
              Set<ByteBuffer> keys = held.stream().map(Pair::key).collect(Collectors.toSet());
              for (Pair pair : unmatched(requireNonNull(lists.get(block)), held)) {
                (keys.contains(pair.key()) ? suspects : lacking).add(pair.decodedKey());
              }
            });
    Collections.sort(blocks);
    return new Differences(
        blocks, extraOnly ? List.of() : List.copyOf(lacking), List.copyOf(suspects));
  }

  private static Set<Pair> unmatched(List<Pair> listed, List<Pair> held) {
    Map<Pair, Integer> balance = new HashMap<>();
    held.forEach(pair -> balance.merge(pair, 1, Integer::sum));
    listed.forEach(pair -> balance.merge(pair, -1, Integer::sum));
    balance.values().removeIf(surplus -> surplus == 0);
    return balance.keySet();
  }

  /** Base64 of, for each block: its number, and its count of parts or minus its count of rows. */
  public String encode() {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    cuts.forEach(
        (block, sums) -> {
          bytes.writeBytes(header(block, sums.size()));
          bytes.writeBytes(sums.encoded().array());
        });
    lists.forEach(
        (block, pairs) -> {
          bytes.writeBytes(header(block, -pairs.size()));
          for (Pair pair : pairs) {
            ByteBuffer encoded = ByteBuffer.allocate(pair.size());
            pair.write(encoded);
            bytes.writeBytes(encoded.array());
          }
        });
    return Base64.getEncoder().encodeToString(bytes.toByteArray());
  }

  private static byte[] header(long block, int size) {
    return ByteBuffer.allocate(Long.BYTES + Integer.BYTES).putLong(block).putInt(size).array();
  }

  public static Summary decode(String text) {
    Map<Long, Sums> cuts = new HashMap<>();
    Map<Long, List<Pair>> lists = new HashMap<>();
    try {
      ByteBuffer bytes = ByteBuffer.wrap(Base64.getDecoder().decode(text));
      while (bytes.hasRemaining()) {
        long block = bytes.getLong();
        int size = bytes.getInt();
        if (size <= 0) {
          lists.put(block, Stream.generate(() -> Pair.read(bytes)).limit(-size).toList());
        } else if (size <= 1 << Scan.SUMMED_BITS && Integer.bitCount(size) == 1) {
          cuts.put(block, Sums.read(bytes, size));
        } else {
          throw new IllegalArgumentException("a block cannot have " + size + " parts");
        }
      }
    } catch (IllegalArgumentException | BufferUnderflowException | IndexOutOfBoundsException e) {
      throw new RefusedException("the digests are malformed", e);
    }
    return new Summary(cuts, lists);
  }
}
