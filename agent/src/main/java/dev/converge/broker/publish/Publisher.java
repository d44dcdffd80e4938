package dev.converge.broker.publish;

import static java.util.Objects.requireNonNull;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.MessageProperties;
import com.rabbitmq.client.ShutdownSignalException;
import dev.converge.broker.connection.AttachedRows;
import dev.converge.broker.connection.Broker;
import dev.converge.broker.connection.LazyConnection;
import dev.converge.message.Envelope;
import dev.converge.message.RecordsMessage;
import dev.converge.message.codec.MessageEncoder;
import dev.converge.record.Row;
import dev.converge.status.LogEvent;
import dev.converge.status.OutageException;
import dev.converge.status.TaskStatus;
import dev.converge.status.Threads;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Publishes in order, and waits for the broker to take responsibility. After an {@link
 * OutageException}, whatever was not confirmed must be published again. One thread owns it.
 */
public final class Publisher implements AutoCloseable {
  /** What RabbitMQ 4 takes by default. */
  public static final int MAX_MESSAGE_BYTES = 16 << 20;

  private static final int MESSAGE_BYTES = 512 << 10;

  /**
   * The embedded broker's work is the same for any number of attached rows. From 4 MB, a consumer
   * would take each message alone.
   */
  private static final int LOCAL_MESSAGE_BYTES = 3 << 20;

  private static final int MAX_UNCONFIRMED_BYTES = 32 << 20;
  private static final int BACKLOG_CHECK_BYTES = 8 << 20;
  private static final int MAX_LOCAL_BACKLOG = 64;
  private static final Duration CONFIRM_TIMEOUT = Duration.ofSeconds(60);

  private static final Duration REFUSAL_PAUSE = Duration.ofMillis(200);

  private final Broker broker;
  private final LazyConnection lazyConnection;
  private final TaskStatus status;
  private final MessageEncoder encoder;
  private final @Nullable Sequencer sequencer;
  private final Set<String> returned = ConcurrentHashMap.newKeySet();
  private final List<AttachedRows.Attachment> unconfirmedAttachments = new ArrayList<>();
  private @Nullable Channel channel;
  private long unconfirmedBytes;
  private long bytesSinceBacklogCheck;

  public Publisher(Broker broker, TaskStatus status, @Nullable String sender) {
    this(broker, broker.publishing(), status, sender, null);
  }

  public Publisher(
      Broker broker,
      LazyConnection lazyConnection,
      TaskStatus status,
      @Nullable String sender,
      @Nullable Sequencer sequencer) {
    this.sequencer = sequencer;
    this.broker = broker;
    this.lazyConnection = lazyConnection;
    this.status = status;
    this.encoder = new MessageEncoder(broker.settings().key(), sender);
  }

  public MessageEncoder encoder() {
    return encoder;
  }

  /** How many bytes of records are best put in one message. */
  public int messageBytes() {
    return broker.settings().isLocal() ? LOCAL_MESSAGE_BYTES : MESSAGE_BYTES;
  }

  public void publish(String queue, Envelope envelope) {
    publish(queue, encoder.encode(envelope), Map.of());
  }

  /** Publishes a message in the form that is cheapest for a subscriber, unless it is too large. */
  public boolean tryPublishCompactly(String queue, Envelope envelope) {
    if (broker.settings().isLocal()
        && envelope.body() instanceof RecordsMessage records
        && records.rows().stream().mapToLong(Row::weight).sum() <= MAX_MESSAGE_BYTES) {
      AttachedRows.Attachment attachment = broker.attachedRows().attach(records.rows());
      unconfirmedAttachments.add(attachment);
      Envelope bare =
          new Envelope(
              envelope.table(), envelope.type(), envelope.stamp(), records.withRows(List.of()));
      publish(queue, encoder.encode(bare), attachment.toHeaders());
      return true;
    }
    byte[] message = encoder.encodeCompactly(envelope);
    if (message.length > MAX_MESSAGE_BYTES) {
      return false;
    }
    publish(queue, message, Map.of());
    return true;
  }

  public void publish(String queue, byte[] message, Map<String, Object> headers) {
    boolean singly = broker.isRefusing();
    if (singly) {
      confirm();
    }
    Map<String, Object> all = new HashMap<>(headers);
    if (sequencer != null && broker.queues().shards().contains(queue)) {
      all.putAll(sequencer.next(queue, this).toHeaders());
    }
    AMQP.BasicProperties properties =
        MessageProperties.MINIMAL_PERSISTENT_BASIC
            .builder()
            .contentType("application/json")
            .headers(all.isEmpty() ? null : all)
            .build();
    write(queue, properties, message);
    // Sending the whole batch again would never succeed if the queue's limit is below its size.
    if (singly) {
      while (!isAccepted()) {
        report("the broker refuses messages for " + queue + "; is it at its length limit?");
        Threads.sleep(REFUSAL_PAUSE);
        write(queue, properties, message);
      }
      confirm();
    } else if (unconfirmedBytes > MAX_UNCONFIRMED_BYTES) {
      confirm();
    }
    if (broker.settings().isLocal() && broker.queues().shards().contains(queue)) {
      keepBacklogShort(queue, message.length);
    }
  }

  private void write(String queue, AMQP.BasicProperties properties, byte[] message) {
    try {
      broker.declareOnce(queue);
      // Mandatory, as the broker confirms a message that no queue took.
      channel().basicPublish("", queue, true, properties, message);
    } catch (IOException | ShutdownSignalException | OutageException e) {
      throw failed(e);
    }
    unconfirmedBytes += message.length + 1;
  }

  /** Publishes one message and waits for its confirmation. */
  public void send(String queue, Envelope envelope) {
    publish(queue, envelope);
    confirm();
  }

  /** Returns once everything published is safe in its queue. */
  public void confirm() {
    if (unconfirmedBytes == 0) {
      return;
    }
    try {
      if (!isAccepted()) {
        throw failed(new IOException("it refused a message; is the queue at its length limit?"));
      }
      unconfirmedBytes = 0;
      unconfirmedAttachments.clear();
      if (sequencer != null) {
        sequencer.confirmed(this);
      }
    } finally {
      status.working(this);
    }
  }

  /** Waits for the broker's answers, and says whether it took every message since the last. */
  private boolean isAccepted() {
    try {
      boolean accepted = awaitConfirms(requireNonNull(channel));
      for (String queue : returned) {
        broker.declare(queue);
        throw new IOException("queue " + queue + " was missing");
      }
      if (!accepted) {
        broker.noteRefusal();
      }
      return accepted;
    } catch (IOException | TimeoutException | ShutdownSignalException | OutageException e) {
      throw failed(e);
    } catch (InterruptedException e) {
      throw Threads.cancelled();
    }
  }

  private void report(String cause) {
    if (status.waiting(this, cause)) {
      LogEvent.warn("waiting").with("task", status.task()).with("cause", cause).log();
    }
  }

  /**
   * Every so many bytes, waits while the embedded broker, which has only memory, holds much of a
   * shard.
   */
  private void keepBacklogShort(String shard, int publishedBytes) {
    bytesSinceBacklogCheck += publishedBytes;
    if (bytesSinceBacklogCheck > BACKLOG_CHECK_BYTES) {
      bytesSinceBacklogCheck = 0;
      while (broker.declare(shard).messages() > MAX_LOCAL_BACKLOG) {
        Threads.sleep(Duration.ofMillis(10));
      }
    }
  }

  /** An alarm is waited out on this channel: it delivers what it holds when the alarm ends. */
  private boolean awaitConfirms(Channel open) throws InterruptedException, TimeoutException {
    for (long silent = 0; ; silent++) {
      try {
        return open.waitForConfirms(1_000);
      } catch (TimeoutException e) {
        String alarm = lazyConnection.alarm();
        if (alarm != null) {
          silent = 0;
          report("the broker takes no messages: " + alarm);
        } else if (silent >= CONFIRM_TIMEOUT.toSeconds()) {
          throw new TimeoutException("no confirmation in " + CONFIRM_TIMEOUT.toSeconds() + " s");
        }
      }
    }
  }

  private Channel channel() throws IOException {
    if (channel != null && !channel.isOpen() && unconfirmedBytes == 0) {
      channel = null;
    }
    if (channel == null) {
      channel = lazyConnection.open().createChannel();
      channel.confirmSelect();
      channel.addReturnListener(message -> returned.add(message.getRoutingKey()));
    }
    return channel;
  }

  private OutageException failed(Exception fault) {
    close();
    return fault instanceof OutageException outage ? outage : broker.outage(fault);
  }

  @Override
  public void close() {
    discard(channel);
    channel = null;
    unconfirmedBytes = 0;
    unconfirmedAttachments.forEach(broker.attachedRows()::drop);
    unconfirmedAttachments.clear();
    returned.clear();
    status.working(this);
    if (sequencer != null) {
      sequencer.abandoned(this);
    }
  }

  public static void discard(@Nullable Channel open) {
    if (open != null && open.isOpen()) {
      // Closing waits for the broker's reply, which an alarm withholds.
      Threads.start("close", () -> abort(open));
    }
  }

  private static void abort(Channel open) {
    try {
      open.abort();
    } catch (IOException e) {
      LogEvent.debug("amqp").with("cause", e).log();
    }
  }
}
