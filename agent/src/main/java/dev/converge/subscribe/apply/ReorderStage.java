package dev.converge.subscribe.apply;

import dev.converge.broker.consume.ConsumerSession;
import dev.converge.broker.consume.Delivery;
import dev.converge.subscribe.Subscriber;
import dev.converge.table.capability.Reordering;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * An optional stage between the decoder and the applier. It passes a backlog through the target's
 * {@link Reordering} buffer, and tracks which deliveries have come out whole, so that none is
 * acknowledged early. The consumer's thread owns it.
 */
public final class ReorderStage implements BatchFeed {
  /** Buffered deliveries stay unacknowledged, so the consumer needs more of them. */
  public static final int PREFETCH = 600;

  private final BatchDecoder decoder;
  private final ConsumerSession consumer;
  private final Reordering.Buffer buffer;
  private final int batchRecords;
  private final long consumerBytes;
  private final LongSupplier maxBytes;

  /** The last delivery of each batch that is in the buffer, oldest first. */
  private final Deque<Delivery> buffered = new ArrayDeque<>();

  /** A batch that must keep its place in the queue, and so waits for the buffer to empty. */
  private @Nullable DecodedBatch heldBack;

  public ReorderStage(
      BatchDecoder decoder,
      ConsumerSession consumer,
      Reordering.Buffer buffer,
      int batchRecords,
      Subscriber.Resources resources) {
    this.decoder = decoder;
    this.consumer = consumer;
    this.buffer = buffer;
    this.batchRecords = batchRecords;
    this.consumerBytes = resources.consumerBytes();
    this.maxBytes = resources.bufferBytes();
  }

  @Override
  public DecodedBatch next() {
    return decoder.next();
  }

  @Override
  public @Nullable DecodedBatch nextBehind(DecodedBatch previous, CommitPipeline pipeline) {
    if (buffer.isEmpty() && heldBack == null) {
      DecodedBatch next = decoder.nextBehind(previous, pipeline);
      if (next == null) {
        return null;
      }
      add(next);
    }
    while (heldBack == null && buffer.bytes() < maxBytes.getAsLong()) {
      DecodedBatch more = decoder.poll();
      if (more == null) {
        break;
      }
      add(more);
    }
    if (buffer.isEmpty()) {
      DecodedBatch unsorted = heldBack;
      heldBack = null;
      return unsorted;
    }
    Reordering.Released released = buffer.release(batchRecords, batchBytes());
    Delivery last = previous.last();
    for (int i = 0; i < released.finishedBatches(); i++) {
      last = buffered.removeFirst();
    }
    return new DecodedBatch(released.changes(), List.of(), null, last);
  }

  /**
   * Small batches let the buffer fill, and keep their writers on the same few pages. Neither saves
   * a page read if the cache has room for a full buffer's pages, and fewer transactions then gain
   * more.
   */
  private long batchBytes() {
    return buffer.fitsCache(maxBytes.getAsLong()) ? consumerBytes : consumerBytes / 4;
  }

  private void add(DecodedBatch batch) {
    if (mayReorder(batch) && buffer.offer(batch.changes())) {
      buffered.add(batch.last());
      consumer.releaseBytesThrough(batch.last());
    } else {
      heldBack = batch;
    }
  }

  private boolean mayReorder(DecodedBatch batch) {
    return maxBytes.getAsLong() > 0
        && batch.barrier() == null
        && batch.unreadable().isEmpty()
        // A repair refers to its whole message's list of versions, and a compare soon follows it.
        && batch.changes().stream().allMatch(change -> change.expected() == null)
        // Buffering delays the ack, so a consumer that keeps restarting would make no progress.
        && !batch.last().wasReturnedTwice();
  }
}
