package dev.converge.broker;

import static java.util.Objects.requireNonNullElse;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.DefaultConsumer;
import com.rabbitmq.client.Envelope;
import com.rabbitmq.client.ShutdownSignalException;
import dev.converge.status.Event;
import dev.converge.status.OutageException;
import dev.converge.status.TaskStatus;
import dev.converge.status.Threads;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One stint as a queue's consumer, on a connection of its own. It ends with the connection, and the
 * broker then delivers again whatever was not acknowledged. Any thread may use it.
 *
 * <p>Prefetch bounds only the number of deliveries. Their bytes are bounded by not reading the
 * socket while too many are unacknowledged.
 */
public final class Inbox implements AutoCloseable {
  /** In place of a number of bytes: hold two deliveries, and never stop reading the socket. */
  public static final long FEW = Long.MAX_VALUE;

  /** Decoding a message takes several times its size, so nothing is read behind one this large. */
  private static final int LARGE_BYTES = 4 << 20;

  /** Sets up what shows other agents who consumes, and gives the most deliveries to hold. */
  interface Preface {
    int on(Connection connection) throws IOException;
  }

  private final Broker broker;
  private final String queue;
  private final long maxBytes;
  private final Connection connection;
  private final Channel channel;
  private final int prefetch;

  private final Deque<Delivery> waiting = new ArrayDeque<>();
  private final Deque<Delivery> taken = new ArrayDeque<>();
  private final Line line = new Line(this::onlyConnection);
  private long bytes;
  private long received;
  private int singly;
  private boolean cramped;
  private @Nullable OutageException ended;

  /**
   * Begins to consume.
   *
   * @param preface what is done on the connection first
   */
  Inbox(Broker broker, String queue, long maxBytes, Preface preface) {
    this.broker = broker;
    this.queue = queue;
    this.maxBytes = maxBytes;
    this.connection =
        broker.connect("consuming " + queue, factory -> factory.setSharedExecutor(new Inline()));
    try {
      int most = preface.on(connection);
      prefetch = maxBytes == FEW ? 2 : most;
      channel = connection.createChannel();
      channel.basicQos(prefetch);
      channel.basicConsume(queue, false, new Receiver());
      forbidMoving();
    } catch (IOException | RuntimeException e) {
      connection.abort(Broker.CLOSE_MILLIS);
      throw e instanceof OutageException outage ? outage : broker.outage(e);
    }
  }

  /**
   * RabbitMQ 3 moves the consumer of a deleted quorum queue to a new one of that name, and then
   * counts messages as delivered that it never sends. A quorum queue takes no new consumer from a
   * channel with a global limit, so with one the move fails, and the consumer is cancelled.
   */
  private void forbidMoving() throws IOException {
    if (Broker.isRabbitMq3(connection)) {
      // Not awaited, as the reply may be behind more deliveries than the inbox holds.
      var unused =
          channel.asyncCompletableRpc(
              new AMQP.Basic.Qos.Builder().prefetchCount(Short.MAX_VALUE).global().build());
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
  synchronized boolean wasCramped() {
    return cramped;
  }

  /**
   * A publisher on this stint's own connection. The broker therefore takes nothing from it once the
   * queue has another consumer, however late this process learns of that. It needs {@link #FEW}, or
   * its confirmations could wait behind deliveries.
   */
  public Publisher publisher(TaskStatus status, @Nullable String sender) {
    return new Publisher(broker, line, status, sender);
  }

  private Connection onlyConnection() {
    if (!connection.isOpen()) {
      throw broker.outage(connection.getCloseReason());
    }
    return connection;
  }

  /** Has each of the next deliveries wait until the one before it is acknowledged. */
  synchronized void takeSingly(int deliveries) {
    singly = deliveries;
  }

  synchronized long received() {
    return received;
  }

  synchronized boolean receivesWithin(Duration patience) {
    Instant end = Instant.now().plus(patience);
    while (received == 0 && ended == null && Instant.now().isBefore(end)) {
      await(patience.toMillis() / 10);
    }
    return received > 0;
  }

  synchronized boolean isEmpty() {
    return waiting.isEmpty() && taken.isEmpty();
  }

  /** What was taken and not acknowledged. */
  synchronized List<Delivery> inHand() {
    return List.copyOf(taken);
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
   * @throws OutageException once the stint has ended
   */
  public synchronized List<Delivery> take(int most) {
    while ((waiting.isEmpty() || (singly > 0 && !taken.isEmpty())) && ended == null) {
      await(0);
    }
    requireOpen();
    List<Delivery> next = new ArrayList<>();
    while (next.size() < (singly > 0 ? 1 : most) && !waiting.isEmpty()) {
      next.add(waiting.removeFirst());
    }
    taken.addAll(next);
    return next;
  }

  /**
   * Frees the body of a delivery that has been decoded, unless a quarantine may have to park it.
   */
  public synchronized void spare(Delivery decoded) {
    if (singly == 0) {
      decoded.dropBody();
    }
  }

  /** Acknowledges a delivery and every one before it. */
  public void acknowledge(Delivery last) {
    try {
      channel.basicAck(last.tag(), true);
    } catch (IOException | ShutdownSignalException e) {
      throw broker.outage(e);
    }
    synchronized (this) {
      while (!taken.isEmpty() && taken.getFirst().tag() <= last.tag()) {
        bytes -= taken.removeFirst().size();
        singly = Math.max(0, singly - 1);
      }
      notifyAll();
    }
  }

  public synchronized boolean hasEnded() {
    return ended != null;
  }

  /** Throws why the stint has ended, if it has. */
  public synchronized void requireOpen() {
    if (ended != null) {
      throw ended;
    }
  }

  /** Does work on which the stint depends, and ends the stint if that fails. */
  public void endOnFault(Runnable work) {
    try {
      work.run();
    } catch (OutageException e) {
      end(e);
    } catch (RuntimeException | StackOverflowError e) {
      if (!Thread.currentThread().isInterrupted()) {
        Event.error("failed").with("queue", queue).log(e);
      }
      end(new OutageException(e.getClass().getName(), null, e));
    }
  }

  private synchronized void receive(Delivery delivery) {
    received++;
    waiting.add(delivery);
    bytes += delivery.size();
    // Redeliveries come first, and any that are left would be put ahead of those that this returns.
    if (isFullOfSmallMessages() && !delivery.isRedelivered()) {
      cramped = true;
      end(new OutageException("small messages call for a larger prefetch", null, null));
    }
    notifyAll();
    long room = delivery.size() > LARGE_BYTES && maxBytes != FEW ? 1 : maxBytes;
    while (bytes >= room && ended == null) {
      await(0);
    }
    if (ended != null) {
      waiting.clear();
    }
  }

  private boolean isFullOfSmallMessages() {
    return maxBytes != FEW
        && prefetch < broker.settings().prefetch()
        && waiting.size() + taken.size() >= prefetch
        && bytes < maxBytes / 4;
  }

  /**
   * Ends the stint for whoever waits in {@link #take}; what was taken can still be acknowledged.
   */
  synchronized void end(OutageException why) {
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
      receive(new Delivery(envelope.getDeliveryTag(), body, envelope.isRedeliver()));
    }

    @Override
    public void handleCancel(String consumer) {
      end(new OutageException("the broker cancelled the consumer of " + queue, null, null));
    }

    @Override
    public void handleShutdownSignal(String consumer, ShutdownSignalException signal) {
      end(broker.outage(signal));
      // Its owner may be waiting out an outage, and the connection would keep standbys off.
      Threads.start("close", Inbox.this::close);
    }
  }

  /**
   * Runs the receiver on the thread that reads the socket, so that its waiting stops the reading.
   */
  private static final class Inline extends AbstractExecutorService {
    @Override
    public void execute(Runnable work) {
      work.run();
    }

    @Override
    public void shutdown() {}

    @Override
    public List<Runnable> shutdownNow() {
      return List.of();
    }

    @Override
    public boolean isShutdown() {
      return false;
    }

    @Override
    public boolean isTerminated() {
      return false;
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit) {
      return true;
    }
  }
}
