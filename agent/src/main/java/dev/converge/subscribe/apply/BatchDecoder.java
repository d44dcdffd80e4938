package dev.converge.subscribe.apply;

import dev.converge.broker.consume.ConsumerSession;
import dev.converge.broker.consume.Delivery;
import dev.converge.broker.parking.ParkedMessage;
import dev.converge.status.Threads;
import dev.converge.subscribe.SubscribeSettings;
import dev.converge.table.write.Change;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Decodes deliveries on a thread of its own while the last batch is written. A batch is whatever
 * has been decoded when the writer is free: one record in a trickle, thousands in a backlog.
 */
public final class BatchDecoder implements BatchFeed, AutoCloseable {
  private static final int DELIVERIES_PER_TAKE = 32;
  private static final int BYTES_PER_LISTED_KEY = 64;
  private static final int RECORDS_AHEAD = 20_000;

  /** A message whose rows weigh this much was cut for its size, so more are on their way. */
  private static final int FULL_MESSAGE_WEIGHT = 192 << 10;

  private static final Duration LINGER = Duration.ofMillis(150);
  private static final Duration LINGER_FOR_ONE = Duration.ofMillis(25);

  private final ConsumerSession consumer;
  private final DeliveryDecoder deliveryDecoder;
  private final int maxRecords;
  private final int maxDeliveries;
  private final long maxBytes;
  private final Thread thread;

  private final Deque<DecodedBatch> decoded = new ArrayDeque<>();
  private int records;
  private long decodedBytes;
  private boolean ended;
  private boolean lingering;
  private boolean isLastMessageFull;

  public BatchDecoder(ConsumerSession consumer, SubscribeSettings settings, long consumerBytes) {
    this.consumer = consumer;
    this.deliveryDecoder = new DeliveryDecoder(settings, consumer.queue());
    this.maxRecords = settings.maxBatchSize();
    // Under half of the prefetch, so that the next arrives while this is written.
    this.maxDeliveries = Math.max(1, consumer.prefetch() / 2);
    this.maxBytes = consumerBytes / 3;
    this.thread = Threads.start("decode", this::decodeAll);
  }

  @Override
  public synchronized DecodedBatch next() {
    waitWhile(() -> decoded.isEmpty() && !ended);
    linger();
    consumer.requireOpen();
    return merge();
  }

  /**
   * Lets a batch fill while full messages keep arriving, or a backlog of small ones is decoded. A
   * writer that keeps up with them would otherwise commit a few at a time, and spend more on its
   * transactions than on their rows.
   */
  private synchronized void linger() {
    long deadline = System.nanoTime() + LINGER.toNanos();
    lingering = true;
    for (int seen = 0; decoded.size() > seen && expectsMore() && System.nanoTime() < deadline; ) {
      seen = decoded.size();
      await(LINGER_FOR_ONE.toMillis());
    }
    lingering = false;
  }

  private boolean expectsMore() {
    if (ended || isFull()) {
      return false;
    }
    boolean hasUndecoded = consumer.received() > decoded.getLast().last().tag();
    return isLastMessageFull
        ? hasUndecoded || !consumer.isPaused()
        : hasUndecoded && decoded.size() >= DELIVERIES_PER_TAKE;
  }

  /** The next batch, if any delivery is decoded and the session has not ended. */
  synchronized @Nullable DecodedBatch poll() {
    return decoded.isEmpty() || consumer.hasEnded() ? null : merge();
  }

  /** The same, after waiting that long for one. */
  synchronized @Nullable DecodedBatch poll(Duration wait) {
    if (decoded.isEmpty() && !ended) {
      await(wait.toMillis());
    }
    return poll();
  }

  private synchronized DecodedBatch merge() {
    List<Change> changes = new ArrayList<>();
    List<ParkedMessage> unreadable = new ArrayList<>();
    long bytes = 0;
    for (int deliveries = 1; ; deliveries++) {
      DecodedBatch batch = take();
      changes.addAll(batch.changes());
      unreadable.addAll(batch.unreadable());
      bytes += batch.last().size();
      if (batch.barrier() != null
          || decoded.isEmpty()
          || changes.size() + unreadable.size() + weight(decoded.getFirst()) > maxRecords
          || deliveries >= maxDeliveries
          || bytes >= maxBytes) {

        return new DecodedBatch(changes, unreadable, batch.barrier(), batch.last());
      }
    }
  }

  /** Takes the next decoded deliveries for as long as they pass a test. */
  public synchronized List<DecodedBatch> takeWhile(Predicate<DecodedBatch> test, int max) {
    List<DecodedBatch> run = new ArrayList<>();
    while (run.size() < max
        && !consumer.hasEnded()
        && !decoded.isEmpty()
        && test.test(decoded.getFirst())) {
      run.add(take());
    }
    return run;
  }

  private synchronized DecodedBatch take() {
    DecodedBatch batch = decoded.removeFirst();
    records -= weight(batch);
    decodedBytes -= batch.last().size();
    notifyAll();
    return batch;
  }

  /** Gives a batch only if a full one is decoded before the pipeline falls idle. */
  @Override
  public synchronized @Nullable DecodedBatch nextBehind(
      DecodedBatch previous, CommitPipeline pipeline) {
    if (previous.barrier() != null) {
      return null;
    }
    pipeline.onceIdle(this::wake);
    waitWhile(() -> pipeline.isBusy() && !ended && !isFull());
    return pipeline.isBusy() && !ended ? next() : null;
  }

  private boolean isFull() {
    return records >= maxRecords || decoded.size() >= maxDeliveries || decodedBytes >= maxBytes;
  }

  private synchronized void wake() {
    notifyAll();
  }

  private void decodeAll() {
    consumer.endOnFault(
        () -> {
          while (true) {
            for (Delivery delivery : consumer.take(DELIVERIES_PER_TAKE)) {
              DecodedBatch batch = deliveryDecoder.decode(delivery);
              List<Change> changes = batch.changes();
              delivery.opened(
                  changes.size() + batch.unreadable().size(),
                  changes.isEmpty() ? null : changes.get(0).stamp());
              if (batch.barrier() == null) {
                consumer.releaseBody(delivery);
              }
              add(batch);
            }
          }
        });
    synchronized (this) {
      ended = true;
      notifyAll();
    }
  }

  private synchronized void add(DecodedBatch batch) {
    decoded.add(batch);
    isLastMessageFull =
        batch.changes().stream().mapToLong(change -> change.row().weight()).sum()
            >= FULL_MESSAGE_WEIGHT;
    records += weight(batch);
    decodedBytes += batch.last().size();
    // Waking the writer for each of a backlog's small messages would cost more than decoding them.
    if (decoded.size() == 1 || isFull() || (lingering && !expectsMore())) {
      notifyAll();
    }
    waitWhile(() -> records > RECORDS_AHEAD);
  }

  /** About how many records' worth of heap a decoded delivery takes. */
  private static int weight(DecodedBatch batch) {
    return batch.barrier() == null
        ? batch.changes().size() + batch.unreadable().size()
        : batch.last().size() / BYTES_PER_LISTED_KEY;
  }

  private synchronized void waitWhile(BooleanSupplier condition) {
    while (condition.getAsBoolean()) {
      await(0);
    }
  }

  @SuppressWarnings("WaitNotInLoop") // Its callers loop.
  private synchronized void await(long millis) {
    try {
      wait(millis);
    } catch (InterruptedException e) {
      throw Threads.cancelled();
    }
  }

  @Override
  public void close() {
    thread.interrupt();
  }
}
