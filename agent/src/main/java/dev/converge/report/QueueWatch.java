package dev.converge.report;

import dev.converge.broker.Broker;
import dev.converge.broker.ParkedQueue;
import dev.converge.status.Event;
import dev.converge.status.OutageException;
import dev.converge.status.TaskStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;

/** Asks the brokers how long the queues are, in the background, as an outage makes that slow. */
public final class QueueWatch implements AutoCloseable {
  private final Map<String, Long> parked = new ConcurrentHashMap<>();
  private final List<Ticker> tickers = new ArrayList<>();

  /**
   * Starts to watch.
   *
   * @param brokers those whose parked queues to watch
   * @param consumers the tasks whose backlog to refresh, each with the broker that it consumes from
   */
  public QueueWatch(List<Broker> brokers, Map<TaskStatus, Broker> consumers, Duration period) {
    for (Broker broker : distinct(brokers)) {
      ParkedQueue queue = new ParkedQueue(broker);
      watch(period, () -> parked.put(queue.name(), queue.size()));
    }
    consumers.forEach((status, broker) -> watch(period, () -> refreshBacklog(status, broker)));
  }

  /** One broker for each queue, though several roles use it. */
  public static List<Broker> distinct(List<Broker> brokers) {
    Set<String> seen = new HashSet<>();
    return brokers.stream().filter(broker -> seen.add(broker.settings().toString())).toList();
  }

  /** The length of each parked queue, as last heard. */
  public Map<String, Long> parked() {
    return new TreeMap<>(parked);
  }

  private static void refreshBacklog(TaskStatus status, Broker broker) {
    for (String shard : broker.queues().shards()) {
      status.backlog(shard, broker.find(shard).map(Broker.Load::messages).orElse(0L));
    }
  }

  private void watch(Duration period, Runnable ask) {
    tickers.add(
        new Ticker(
            "queue-watch",
            period,
            () -> {
              try {
                ask.run();
              } catch (OutageException outage) {
                // The task that uses the broker reports it.
                Event.debug("queue_unknown").with("cause", outage.reason()).log();
              }
            }));
  }

  @Override
  public void close() {
    tickers.forEach(Ticker::close);
  }
}
