package dev.converge.broker.consume;

import static java.util.Objects.requireNonNullElse;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.DefaultConsumer;
import com.rabbitmq.client.Envelope;
import com.rabbitmq.client.ShutdownSignalException;
import dev.converge.broker.connection.Broker;
import dev.converge.broker.connection.ConsumerConnections;
import dev.converge.broker.connection.LazyConnection;
import dev.converge.broker.publish.Publisher;
import dev.converge.broker.publish.Sequencer;
import dev.converge.status.Backlog;
import dev.converge.status.LogEvent;
import dev.converge.status.OutageException;
import dev.converge.status.TaskStatus;
import dev.converge.status.Threads;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One session as a queue's consumer, on a connection of its own. It ends with the connection, and
 * the broker then delivers again whatever was not acknowledged. Any thread may use it.
 *
 * <p>Prefetch bounds only the number of deliveries. Their bytes are bounded by not reading the
 * socket while too many are unacknowledged.
 */
public final class ConsumerSession implements AutoCloseable {
  /** In place of a number of bytes: hold two deliveries, and never stop reading the socket. */
  public static final long UNBUFFERED = Long.MAX_VALUE;

  /** What is done with deliveries on their way in and out. */
  public interface DeliveryHooks {
    DeliveryHooks NONE = new DeliveryHooks() {};

    /** Makes some of the deliveries safe elsewhere, and gives those, which are then not served. */
    default List<Delivery> divert(List<Delivery> taken) {
      return List.of();
    }

    default void beforeAcknowledging(List<Delivery> done) {}
  }

  private final Broker broker;
  private final String queue;
  private final long maxBytes;
  private final Connection connection;
  private final Channel channel;
  private final int prefetch;

  private final DeliveryHooks hooks;
  private final Sequencer sequencer = new Sequencer();
  private final UnacknowledgedDeliveries held;
  private final LazyConnection lazyConnection = new LazyConnection(this::onlyConnection);
  private long received;
  private boolean needsLargerPrefetch;
  private boolean paused;
  private volatile @Nullable Throwable workerFault;
  private @Nullable OutageException ended;

  /** Begins to consume, on a connection from {@link ConsumerConnections} that it will close. */
  public ConsumerSession(
      Broker broker,
      String queue,
      Connection connection,
      long maxBytes,
      int most,
      DeliveryHooks hooks) {
    this.broker = broker;
    this.queue = queue;
    this.maxBytes = maxBytes;
    this.hooks = hooks;
    this.held = new UnacknowledgedDeliveries(maxBytes);
    this.connection = connection;
    try {
      prefetch = maxBytes == UNBUFFERED ? 2 : most;
      channel = connection.createChannel();
      channel.basicQos(prefetch);
      channel.basicConsume(queue, false, new Receiver());
      ConsumerConnections.preventReattachment(channel);
    } catch (IOException | RuntimeException e) {
      connection.abort(Broker.CLOSE_MILLIS);
      throw e instanceof OutageException outage ? outage : broker.outage(e);
    }
  }

  public String queue() {
    return queue;
  }

  /** The most deliveries that it holds. */
  public int prefetch() {
    return prefetch;
  }

  /** Whether it ended because its prefetch was too small for the messages that came. */
  public synchronized boolean neededLargerPrefetch() {
    return needsLargerPrefetch;
  }

  /**
   * A publisher on this session's own connection. The broker therefore takes nothing from it once
   * the queue has another consumer, however late this process learns of that. It needs {@link
   * #UNBUFFERED}, or its confirmations could wait behind deliveries.
   */
  public Publisher publisher(TaskStatus status, @Nullable String sender) {
    return new Publisher(broker, lazyConnection, status, sender, sequencer);
  }

  private Connection onlyConnection() {
    if (!connection.isOpen()) {
      throw broker.outage(connection.getCloseReason());
    }
    return connection;
  }

  /** Has each of the next deliveries wait until the one before it is acknowledged. */
  public synchronized void takeOneAtATime(int deliveries) {
    held.takeOneAtATime(deliveries);
  }

  /** How many deliveries have arrived, which is also the tag of the last. */
  public synchronized long received() {
    return received;
  }

  /** Whether it holds so much that it has stopped reading the socket. */
  public synchronized boolean isPaused() {
    return paused;
  }

  /** Whether no further delivery can be taken before one is acknowledged. */
  public synchronized boolean awaitsAcknowledgement() {
    return !held.canTake() && (held.size() >= prefetch || held.isHoldingBack());
  }

  public synchronized boolean isEmpty() {
    return held.size() == 0;
  }

  /** What it has received and not acknowledged. */
  public synchronized Backlog backlog() {
    return held.backlog();
  }

  /** Whether it has acknowledged something, or has nothing to. */
  public synchronized boolean isMakingProgress() {
    return isEmpty() || held.size() < received;
  }

  /** The unexpected fault of a worker that ended the session, if one did. */
  public @Nullable Throwable workerFault() {
    return workerFault;
  }

  /** What was taken and not acknowledged. */
  synchronized List<Delivery> inProgress() {
    return held.inProgress();
  }

  @SuppressWarnings("WaitNotInLoop") // Its callers loop.
  private synchronized void await(long millis) {
    try {
      wait(millis);
    } catch (InterruptedException e) {
      throw Threads.cancelled();
    }
  }

  /**
   * Waits for the next deliveries, and takes up to that many.
   *
   * @throws OutageException once the session has ended
   */
  public List<Delivery> take(int most) {
    while (true) {
      List<Delivery> taken = takeAny(most);
      List<Delivery> diverted = hooks.divert(taken);
      if (diverted.isEmpty()) {
        return taken;
      }
      hooks.beforeAcknowledging(diverted);
      diverted.forEach(this::acknowledgeAlone);
      taken.removeAll(diverted);
      if (!taken.isEmpty()) {
        return taken;
      }
    }
  }

  private synchronized List<Delivery> takeAny(int most) {
    while (!held.canTake() && ended == null) {
      await(0);
    }
    requireOpen();
    return held.take(most);
  }

  /**
   * Frees the body of a delivery that has been decoded, unless {@link PoisonMessageGuard} may have
   * to park it.
   */
  public synchronized void releaseBody(Delivery decoded) {
    if (!held.isTakingOneAtATime()) {
      decoded.dropBody();
    }
  }

  /**
   * Stops counting the bytes of a delivery and those before it, as whoever took them now bounds the
   * heap that they need.
   */
  public synchronized void releaseBytesThrough(Delivery last) {
    held.releaseBytesThrough(last);
    notifyAll();
  }

  /** Acknowledges a delivery and every one before it, unless that has been done. */
  public void acknowledge(Delivery last) {
    List<Delivery> done;
    synchronized (this) {
      done = held.through(last);
    }
    if (done.isEmpty()) {
      return;
    }
    hooks.beforeAcknowledging(done);
    sendAcknowledgement(last, true);
    dropAttachments(done);
    synchronized (this) {
      held.acknowledge(last);
      notifyAll();
    }
  }

  private void acknowledgeAlone(Delivery delivery) {
    sendAcknowledgement(delivery, false);
    dropAttachments(List.of(delivery));
    synchronized (this) {
      held.remove(delivery);
      notifyAll();
    }
  }

  private void dropAttachments(List<Delivery> done) {
    for (Delivery delivery : done) {
      delivery.attachment().ifPresent(broker.attachedRows()::drop);
    }
  }

  private void sendAcknowledgement(Delivery delivery, boolean andEarlier) {
    try {
      channel.basicAck(delivery.tag(), andEarlier);
    } catch (IOException | ShutdownSignalException e) {
      throw broker.outage(e);
    }
  }

  public synchronized boolean hasEnded() {
    return ended != null;
  }

  /** Throws why the session has ended, if it has. */
  public synchronized void requireOpen() {
    if (ended != null) {
      throw ended;
    }
  }

  /** Does work on which the session depends, and ends the session if that fails. */
  public void endOnFault(Runnable work) {
    try {
      work.run();
    } catch (OutageException e) {
      end(e);
    } catch (RuntimeException | Error e) {
      if (!Threads.isDueToStop(e)) {
        workerFault = e;
        LogEvent.error("failed").with("queue", queue).log(e);
      }
      end(new OutageException(e.getClass().getName(), null, e));
    }
  }

  private synchronized void receive(Delivery delivery) {
    received++;
    delivery.waitedAt(broker.clock().instant());
    held.add(delivery);
    // Redeliveries come first, and any that are left would be put ahead of those that this returns.
    if (isFullOfSmallMessages() && !delivery.isRedelivered()) {
      needsLargerPrefetch = true;
      end(new OutageException("small messages call for a larger prefetch", null, null));
    }
    notifyAll();
    paused = true;
    while (!held.hasRoomBehind(delivery) && ended == null) {
      await(0);
    }
    paused = false;
    if (ended != null) {
      held.dropWaiting();
    }
  }

  private boolean isFullOfSmallMessages() {
    return maxBytes != UNBUFFERED
        && prefetch < broker.settings().prefetch()
        && held.size() >= prefetch
        && held.bytes() < maxBytes / 4;
  }

  /**
   * Ends the session for whoever waits in {@link #take}; what was taken can still be acknowledged.
   */
  public synchronized void end(OutageException why) {
    ended = requireNonNullElse(ended, why);
    notifyAll();
  }

  @Override
  public void close() {
    end(new OutageException("no longer consuming " + queue, null, null));
    connection.abort(Broker.CLOSE_MILLIS);
  }

  private final class Receiver extends DefaultConsumer {
    Receiver() {
      super(channel);
    }

    @Override
    public void handleDelivery(
        String consumer, Envelope envelope, AMQP.BasicProperties properties, byte[] body) {
      receive(
          Delivery.of(
              envelope,
              properties,
              body,
              broker.attachedRows().deliver(properties.getHeaders()).orElse(null)));
    }

    @Override
    public void handleCancel(String consumer) {
      end(ConsumerConnections.cancelled(queue));
    }

    @Override
    public void handleShutdownSignal(String consumer, ShutdownSignalException signal) {
      end(broker.outage(signal));
      // Its owner may be waiting out an outage, and the connection would keep standbys off.
      Threads.start("close", ConsumerSession.this::close);
    }
  }
}
