package dev.converge.share;

import dev.converge.broker.Inbox;
import dev.converge.broker.Publisher;
import dev.converge.broker.Queues;
import dev.converge.message.Ack;
import dev.converge.message.Definition;
import dev.converge.message.Envelope;
import dev.converge.record.TableSchema;
import dev.converge.status.Patience;
import dev.converge.status.Threads;
import dev.converge.table.RefusedException;
import java.time.Instant;
import java.util.Map;
import java.util.function.Function;

/** One thread's way to publish for a Share. Nothing is safe until {@link #confirm} returns. */
final class Outlet implements AutoCloseable {
  private final Publisher publisher;
  private final Queues queues;
  private final Patience patience;
  private final Stamps stamps;
  private final Turns turns;
  private final Inbox seat;

  Outlet(
      Publisher publisher,
      Queues queues,
      Patience patience,
      Stamps stamps,
      Turns turns,
      Inbox seat) {
    this.publisher = publisher;
    this.queues = queues;
    this.patience = patience;
    this.stamps = stamps;
    this.turns = turns;
    this.seat = seat;
  }

  Queues queues() {
    return queues;
  }

  /** Waits out outages of the source, the ledger or the broker. */
  Patience patience() {
    return patience;
  }

  /** Reads and publishes in a turn of its own, all over again after an outage. */
  <T> T inTurn(String table, Function<Instant, T> work) {
    return patience.get(() -> turns.alone(table, () -> confirmed(work)));
  }

  /** The same for a page of a bulk share. */
  <T> T inRangesTurn(String table, Function<Instant, T> work) {
    return patience.get(() -> turns.besideOtherRanges(table, () -> confirmed(work)));
  }

  private <T> T confirmed(Function<Instant, T> work) {
    try {
      return work.apply(stamps.next());
    } finally {
      // Even a turn that fails must not leave messages in flight behind it.
      confirm();
    }
  }

  void confirm() {
    publisher.confirm();
  }

  void publish(String queue, Envelope envelope) {
    if (!tryPublish(queue, envelope)) {
      throw new RefusedException(
          "a " + envelope.name() + " message would be too large for the broker");
    }
  }

  /** Publishes a message unless it is too large. */
  boolean tryPublish(String queue, Envelope envelope) {
    // What was read before another Share took over must not follow what that one publishes.
    if (seat.hasEnded()) {
      throw Threads.cancelled();
    }
    byte[] message = publisher.encoder().encode(envelope);
    if (message.length > Publisher.MAX_MESSAGE_BYTES) {
      return false;
    }
    publisher.publish(queue, message, Map.of());
    return true;
  }

  void publishSchema(TableSchema schema) {
    for (String shard : queues.shards()) {
      publish(shard, Envelope.of(schema.table(), Definition.of(schema)));
    }
  }

  /** Publishes and confirms, all over again after an outage. */
  void send(Runnable publishing) {
    patience.run(
        () -> {
          publishing.run();
          confirm();
        });
  }

  void tellMonitor(String table, Ack ack) {
    send(() -> publish(queues.acks(), Envelope.of(table, ack)));
  }

  @Override
  public void close() {
    publisher.close();
  }
}
