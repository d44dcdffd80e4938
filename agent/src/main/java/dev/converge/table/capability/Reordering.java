package dev.converge.table.capability;

import dev.converge.table.write.Change;
import java.util.List;

/** Lets a target choose the order in which a backlog is written, where that makes it faster. */
public interface Reordering {
  /** An empty buffer, for the thread that writes. */
  Buffer newBuffer();

  /** Holds changes and releases them in another order. Those of one key keep their order. */
  interface Buffer {
    /** Takes a whole batch, or else none of it, if it has to be written in queue order. */
    boolean offer(List<Change> batch);

    /** Removes the next changes to write: at least one, and about up to either limit. */
    Released release(int maxChanges, long maxBytes);

    /** Whether the target's cache has room for the pages of changes that take this much heap. */
    boolean fitsCache(long heapBytes);

    boolean isEmpty();

    /** About how much heap it holds. */
    long bytes();
  }

  /**
   * Changes to write next.
   *
   * @param finishedBatches how many more of the oldest batches have now been released whole
   */
  record Released(List<Change> changes, int finishedBatches) {}
}
