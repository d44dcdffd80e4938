package dev.converge.database.write;

import dev.converge.database.model.StoredTable;
import dev.converge.record.FieldNames;
import dev.converge.record.InvalidRecordException;
import dev.converge.record.Key;
import dev.converge.record.TableSchema;
import dev.converge.record.value.ColumnType;
import dev.converge.table.capability.Reordering;
import dev.converge.table.write.Change;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Sorts a backlog for a database that stores rows in key order, so that a page is read and written
 * once for several rows. It releases changes in ascending passes over the keys; one that arrives
 * behind the current position waits for the next pass. One thread owns it.
 */
final class KeyOrderBuffer implements Reordering.Buffer {
  /** A row of 3 to 4 KB with a random key has a page of 16 KB to itself. */
  private static final int PAGE_BYTES_PER_HEAP_BYTE = 5;

  /** Counts the changes of one offered batch that have not been released. */
  private static final class Remaining {
    int changes;

    Remaining(int changes) {
      this.changes = changes;
    }
  }

  private record Entry(
      long pass, String sortKey, long sequence, Change change, int bytes, Remaining ofBatch)
      implements Comparable<Entry> {

    @Override
    public int compareTo(Entry other) {
      int order =
          pass == other.pass ? sortKey.compareTo(other.sortKey) : Long.compare(pass, other.pass);
      return order == 0 ? Long.compare(sequence, other.sequence) : order;
    }
  }

  private final Function<String, Optional<StoredTable>> knownTables;
  private final long cacheBytes;
  private final PriorityQueue<Entry> entries = new PriorityQueue<>();
  private final Deque<Remaining> batches = new ArrayDeque<>();
  private @Nullable FieldNames lastFields;
  private long bytes;
  private long sequence;
  private long pass;
  private String position = "";

  KeyOrderBuffer(Function<String, Optional<StoredTable>> knownTables, long cacheBytes) {
    this.knownTables = knownTables;
    this.cacheBytes = cacheBytes;
  }

  @Override
  public boolean offer(List<Change> batch) {
    List<String> sortKeys = sortKeys(batch);
    if (sortKeys.isEmpty()) {
      return false;
    }
    Remaining remaining = new Remaining(batch.size());
    batches.add(remaining);
    for (int i = 0; i < batch.size(); i++) {
      String sortKey = sortKeys.get(i);
      Change change = batch.get(i);
      int size = change.heapBytes(lastFields) + Character.BYTES * sortKey.length();
      lastFields = change.row().fields();
      long itsPass = sortKey.compareTo(position) < 0 ? pass + 1 : pass;
      entries.add(new Entry(itsPass, sortKey, sequence++, change, size, remaining));
      bytes += size;
    }
    return true;
  }

  /**
   * Texts that sort about as the rows are stored, or none if queue order may matter to a change.
   */
  private List<String> sortKeys(List<Change> changes) {
    List<String> sortKeys = new ArrayList<>(changes.size());
    for (Change change : changes) {
      StoredTable table = knownTables.apply(change.table()).orElse(null);
      if (table == null || table.needsSerialWrites() || table.schema().key().isEmpty()) {
        return List.of();
      }
      try {
        TableSchema schema = table.schema();
        Key key = schema.keyOf(change.row());
        // The longer of two integers is the larger.
        boolean isInteger = schema.typeOf(schema.key().get(0)) == ColumnType.INTEGER;
        int digits = isInteger ? key.parts().get(0).length() : 0;
        sortKeys.add(change.table() + (char) digits + CollationKey.of(key));
      } catch (InvalidRecordException e) {
        return List.of();
      }
    }
    return sortKeys;
  }

  @Override
  public Reordering.Released release(int maxChanges, long maxBytes) {
    List<Change> changes = new ArrayList<>();
    long bytesAfter = bytes - maxBytes;
    while (!entries.isEmpty() && bytes > bytesAfter && changes.size() < maxChanges) {
      Entry next = entries.remove();
      pass = next.pass();
      position = next.sortKey();
      bytes -= next.bytes();
      next.ofBatch().changes--;
      changes.add(next.change());
    }
    int finished = 0;
    while (!batches.isEmpty() && batches.getFirst().changes == 0) {
      batches.removeFirst();
      finished++;
    }
    return new Reordering.Released(changes, finished);
  }

  @Override
  public boolean fitsCache(long heapBytes) {
    return heapBytes <= cacheBytes / PAGE_BYTES_PER_HEAP_BYTE;
  }

  @Override
  public boolean isEmpty() {
    return entries.isEmpty();
  }

  @Override
  public long bytes() {
    return bytes;
  }
}
