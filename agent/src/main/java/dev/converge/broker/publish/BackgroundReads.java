package dev.converge.broker.publish;

import static java.util.Objects.requireNonNullElseGet;

import dev.converge.broker.connection.Broker;
import dev.converge.status.LogEvent;
import dev.converge.status.TaskStatus;
import dev.converge.status.Threads;
import java.util.Objects;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Runs the long reads of one session beside the consumer, so that they hold up no delivery. Work
 * that is lost with the session is asked for again by the monitor.
 */
public final class BackgroundReads implements AutoCloseable {
  private static final int IDLE_PUBLISHERS = 8;

  private final Broker broker;
  private final TaskStatus status;
  private final String sender;
  private final ExecutionKeepAlive keepAlive;

  /** Kept for later jobs, as opening a channel costs more than a small table's scan. */
  private final BlockingQueue<Publisher> idle = new ArrayBlockingQueue<>(IDLE_PUBLISHERS);

  // Mostly waiting for scans, which are bounded; the monitor bounds each execution's requests.
  private final ExecutorService threads =
      Executors.newCachedThreadPool(Threads.named("background"));

  public BackgroundReads(Broker broker, TaskStatus status, String sender) {
    this.broker = broker;
    this.status = status;
    this.sender = sender;
    this.keepAlive = new ExecutionKeepAlive(broker, status);
  }

  /** Starts a job that has a publisher of its own, and keeps its execution alive meanwhile. */
  public void start(String table, String execution, Consumer<Publisher> job) {
    threads.execute(
        () -> {
          try {
            keepAlive.during(table, execution, () -> withPublisher(job));
          } catch (RuntimeException | Error e) {
            // If it was stopped, the session has ended, and the monitor asks again.
            if (!threads.isShutdown() && !Threads.isDueToStop(e)) {
              LogEvent.error("failed")
                  .with("task", status.task())
                  .with("execution", execution)
                  .log(e);
            }
          }
        });
  }

  private void withPublisher(Consumer<Publisher> job) {
    Publisher publisher =
        requireNonNullElseGet(idle.poll(), () -> new Publisher(broker, status, sender));
    boolean kept = false;
    try {
      job.accept(publisher);
      kept = keep(publisher);
    } finally {
      if (!kept) {
        publisher.close();
      }
    }
  }

  private synchronized boolean keep(Publisher publisher) {
    return !threads.isShutdown() && idle.offer(publisher);
  }

  /** Does a long job on the caller's thread, and keeps its execution alive meanwhile. */
  public void runHere(String table, String execution, Runnable job) {
    keepAlive.during(table, execution, job);
  }

  /** Starts a job that has a publisher of its own, and starts it again whenever it fails. */
  public void keepRunning(Consumer<Publisher> job) {
    threads.execute(
        () -> {
          try (Publisher publisher = new Publisher(broker, status, sender)) {
            Threads.restarting(() -> job.accept(publisher));
          }
        });
  }

  @Override
  public synchronized void close() {
    threads.shutdownNow();
    Stream.generate(idle::poll).takeWhile(Objects::nonNull).forEach(Publisher::close);
    keepAlive.close();
  }
}
