package dev.converge.daemon;

import dev.converge.broker.Broker;
import dev.converge.broker.Parked;
import dev.converge.broker.ParkedQueue;
import dev.converge.broker.Publisher;
import dev.converge.broker.Queues;
import dev.converge.status.TaskStatus;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.Predicate;

/**
 * Publishes parked messages again, in the order in which they were parked. Their queue may have
 * another, as a look at its first messages can move them to the back.
 */
final class Replay {
  private final Broker broker;
  private final ParkedQueue parked;
  private final Map<Series, Queue<Instant>> due = new HashMap<>();

  /** Messages are found unreadable ahead of the writes, so their times are a series apart. */
  private record Series(String origin, boolean hasKey) {}

  Replay(Broker broker, ParkedQueue parked) {
    this.broker = broker;
    this.parked = parked;
  }

  /** Notes one that {@link #run} is to replay. */
  void expect(Parked each) {
    timesOf(each).add(each.time());
  }

  /** How many of those have not been replayed. */
  long left() {
    return due.values().stream().mapToLong(Queue::size).sum();
  }

  /** Goes through the queue as often as their order takes, and gives how many it replayed. */
  long run(Predicate<Parked> expected) {
    long all = left();
    try (Publisher publisher = new Publisher(broker, new TaskStatus("command"), null)) {
      Predicate<Parked> takes = expected.and(each -> publishIfNext(each, publisher));
      boolean advances = true;
      while (advances && left() > 0) {
        advances = parked.remove(Long.MAX_VALUE, takes, publisher::confirm) > 0;
      }
    }
    return all - left();
  }

  private boolean publishIfNext(Parked each, Publisher publisher) {
    Queue<Instant> times = timesOf(each);
    if (!each.time().equals(times.peek())) {
      return false;
    }
    times.remove();
    publisher.publish(destinationOf(each), each.message().body(), Map.of());
    return true;
  }

  private Queue<Instant> timesOf(Parked each) {
    return due.computeIfAbsent(
        new Series(each.origin(), each.key() != null), series -> new PriorityQueue<>());
  }

  /** The number of shards may have changed since it was parked. */
  private String destinationOf(Parked each) {
    Queues queues = broker.queues();
    if (each.key() != null) {
      return queues.shardOf(each.key());
    }
    String origin = each.origin();
    boolean remains =
        origin.equals(queues.acks())
            || origin.equals(queues.requests())
            || queues.shards().contains(origin);
    return remains ? origin : queues.firstShard();
  }
}
