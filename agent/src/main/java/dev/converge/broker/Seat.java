package dev.converge.broker;

import dev.converge.status.Event;
import dev.converge.status.OutageException;
import dev.converge.status.Patience;
import dev.converge.status.TaskStatus;
import dev.converge.status.Threads;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * The place of a queue's one consumer. A thread of its own stands by until the queue has no other,
 * serves it until the connection or the work fails, and then starts over.
 *
 * <p>Standing by means looking at the queue, not queueing behind its single active consumer: AMQP
 * never tells such a consumer that its turn has come, and a queue that others declared may have no
 * such rule.
 */
public final class Seat implements AutoCloseable {
  private static final Duration LOOK_INTERVAL = Duration.ofMillis(400);
  private static final Duration PAUSE_AFTER_BUG = Duration.ofSeconds(5);
  private static final Duration DRAIN_TIMEOUT = Duration.ofSeconds(10);

  /** What is done in the seat. */
  public interface Work {
    /** Gets ready to consume. An {@link OutageException} is waited out without consuming. */
    void prepare();

    /** Serves the queue until that fails. An {@link OutageException} ends only this stint. */
    void serve(Inbox inbox);
  }

  private final Broker broker;
  private final String queue;
  private final long maxBytes;
  private final TaskStatus status;
  private final Work work;
  private final CountDownLatch settled = new CountDownLatch(1);
  private final Thread thread;
  private volatile @Nullable Inbox serving;
  private volatile boolean closed;
  private volatile Instant leaveVacantUntil = Instant.MIN;

  /**
   * A seat that is not yet sought.
   *
   * @param maxBytes the most bytes of unacknowledged deliveries to hold
   */
  public Seat(Broker broker, String queue, long maxBytes, TaskStatus status, Work work) {
    this.broker = broker;
    this.queue = queue;
    this.maxBytes = maxBytes;
    this.status = status;
    this.work = work;
    this.thread = Threads.named(queue).newThread(this::run);
  }

  public Seat start() {
    thread.start();
    return this;
  }

  /** Waits until it first consumes, or stands by for another consumer. */
  public void awaitSettled() {
    try {
      settled.await();
    } catch (InterruptedException e) {
      throw Threads.cancelled();
    }
  }

  public boolean isTaken() {
    return serving != null;
  }

  /** Finishes the work in hand, and leaves the queue to a standby if one takes it in that time. */
  public void yieldFor(Duration vacancy) {
    leaveVacantUntil = Instant.now().plus(vacancy);
    Inbox inbox = serving;
    if (inbox != null) {
      inbox.end(new OutageException("left to another agent", null, null));
    }
  }

  private void run() {
    Patience patience = new Patience(status);
    while (!closed) {
      try (Inbox inbox = patience.get(this::take)) {
        if (inbox != null) {
          serve(inbox);
        }
      } catch (RuntimeException e) {
        if (!closed) {
          Event.error("failed").with("task", status.task()).with("queue", queue).log(e);
          pause(PAUSE_AFTER_BUG);
        }
      }
      pause(LOOK_INTERVAL.plusMillis(ThreadLocalRandom.current().nextInt(100)));
    }
  }

  private @Nullable Inbox take() {
    if (Instant.now().isBefore(leaveVacantUntil)) {
      return null;
    }
    if (broker.declare(queue).consumers() > 0) {
      if (settled.getCount() > 0) {
        Event.info("standby").with("task", status.task()).with("queue", queue).log();
        settled.countDown();
      }
      return null;
    }
    work.prepare();
    Inbox inbox = new Inbox(broker, queue, maxBytes);
    boolean alone = false;
    try {
      alone = broker.declare(queue).consumers() <= 1;
      return alone ? inbox : null;
    } finally {
      if (!alone) {
        inbox.close();
      }
    }
  }

  private void serve(Inbox inbox) {
    serving = inbox;
    try {
      Event.info("consuming").with("task", status.task()).with("queue", queue).log();
      settled.countDown();
      if (!closed) {
        work.serve(inbox);
      }
    } catch (OutageException e) {
      if (!closed) {
        Event.warn("stopped_consuming")
            .with("task", status.task())
            .with("queue", queue)
            .with("cause", e.reason())
            .log();
      }
    } finally {
      serving = null;
    }
  }

  private void pause(Duration pause) {
    try {
      Thread.sleep(closed ? 0 : pause.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Lets the work in hand be finished and acknowledged, unless it is waiting out an outage. */
  @Override
  public void close() {
    closed = true;
    try {
      if (isTaken() && status.reasonForWaiting().isEmpty()) {
        yieldFor(Duration.ZERO);
        thread.join(DRAIN_TIMEOUT.toMillis());
      }
      thread.interrupt();
      thread.join(Broker.CLOSE_MILLIS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
