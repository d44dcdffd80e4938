package dev.converge.broker;

import static java.util.Objects.requireNonNullElse;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.AuthenticationFailureException;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.ShutdownSignalException;
import com.rabbitmq.client.impl.ForgivingExceptionHandler;
import dev.converge.status.Event;
import dev.converge.status.OutageException;
import dev.converge.status.Threads;
import java.io.IOException;
import java.net.URISyntaxException;
import java.security.GeneralSecurityException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * One role's way to a task's queues. Any thread may use it. Each fault is an {@link
 * OutageException}, and the next use connects afresh: the client's own recovery skips the first
 * connect and drops acknowledgements silently.
 */
public final class Broker implements AutoCloseable {
  /** The broker gives a silent agent's queues to a standby after two of these. */
  private static final int HEARTBEAT_SECONDS = 3;

  private static final int CONNECT_MILLIS = 5_000;
  static final int CLOSE_MILLIS = 1_000;

  private final MessageConnection settings;
  private final Queues queues;
  private final Set<String> known = ConcurrentHashMap.newKeySet();
  private final Line asking = new Line("asking");
  // An alarm blocks any connection that publishes, so nothing else shares this one.
  private final Line publishing = new Line("publishing");

  /** What the broker says of a queue. */
  public record Load(long messages, int consumers) {}

  /** A connection that is made when it is needed, and again when it has failed. */
  private final class Line {
    private final String purpose;
    private volatile @Nullable Connection connection;
    private volatile @Nullable String alarm;

    Line(String purpose) {
      this.purpose = purpose;
    }

    synchronized Connection open() {
      Connection open = connection;
      if (open == null || !open.isOpen()) {
        alarm = null;
        open = connect(purpose, factory -> {});
        open.addBlockedListener(reason -> alarm = reason, () -> alarm = null);
        connection = open;
      }
      return open;
    }

    void close() {
      Connection open = connection;
      if (open != null) {
        open.abort(CLOSE_MILLIS);
      }
    }
  }

  public Broker(MessageConnection settings) {
    this.settings = settings;
    this.queues = new Queues(settings.queue(), settings.shards());
  }

  public MessageConnection settings() {
    return settings;
  }

  public Queues queues() {
    return queues;
  }

  /** Connects, and describes what answered for the log. */
  public String describe() {
    Map<String, Object> server = asking.open().getServerProperties();
    return server.get("product") + " " + server.get("version") + " at " + settings.address();
  }

  /** Looks at a queue, declaring it if it is absent. An existing one is taken as it is. */
  public Load declare(String queue) {
    Optional<Load> found = find(queue);
    if (found.isEmpty() && known.contains(queue)) {
      Event.warn("queue_deleted")
          .with("queue", queue)
          .with("hint", "it is declared again; run compare --repair for what it held")
          .log();
    }
    Load declared =
        found.or(() -> create(queue)).or(() -> find(queue)).orElseThrow(() -> vanished(queue));
    known.add(queue);
    return declared;
  }

  /** Looks at a queue, if it exists. */
  public Optional<Load> find(String queue) {
    return ask(AMQP.NOT_FOUND, channel -> channel.queueDeclarePassive(queue));
  }

  /** Whether an existing queue is as we would declare it, with its single active consumer. */
  public boolean isAsWeDeclare(String queue) {
    return create(queue).isPresent();
  }

  private Optional<Load> create(String queue) {
    Map<String, Object> arguments = new HashMap<>(Map.of("x-queue-type", "quorum"));
    // Only where order is at stake: it stops other programs from reading a queue by basic.get.
    if (queues.shards().contains(queue)) {
      arguments.put("x-single-active-consumer", true);
    }
    // From 4.0 a message is dropped after 20 redeliveries; before it, -1 means after none.
    String version = String.valueOf(asking.open().getServerProperties().get("version"));
    if (!version.startsWith("3.")) {
      arguments.put("x-delivery-limit", -1);
    }
    return ask(
        AMQP.PRECONDITION_FAILED,
        channel -> channel.queueDeclare(queue, true, false, false, arguments));
  }

  private interface Declaration {
    AMQP.Queue.DeclareOk on(Channel channel) throws IOException;
  }

  private Optional<Load> ask(int expectedRefusal, Declaration declaration) {
    try {
      Channel channel = asking.open().createChannel();
      AMQP.Queue.DeclareOk queue = declaration.on(channel);
      channel.abort();
      return Optional.of(new Load(queue.getMessageCount(), queue.getConsumerCount()));
    } catch (IOException | ShutdownSignalException e) {
      // A queue whose node is down is "not found" too; declaring it then fails, and is waited out.
      if (e.getCause() instanceof ShutdownSignalException signal
          && signal.getReason() instanceof AMQP.Channel.Close close
          && close.getReplyCode() == expectedRefusal) {
        return Optional.empty();
      }
      throw outage(e);
    }
  }

  void declareOnce(String queue) {
    if (!known.contains(queue)) {
      declare(queue);
    }
  }

  Channel publishingChannel() throws IOException {
    return publishing.open().createChannel();
  }

  /** Why the broker takes no messages now, if it has said so. */
  @Nullable String alarm() {
    return publishing.alarm;
  }

  Connection connect(String purpose, Consumer<ConnectionFactory> adjust) {
    ConnectionFactory factory = new ConnectionFactory();
    try {
      if (settings.uri().regionMatches(true, 0, "amqps:", 0, 6)) {
        // Before setUri, which would otherwise trust any certificate.
        factory.useSslProtocol(SSLContext.getDefault());
        factory.enableHostnameVerification();
      }
      factory.setUri(settings.uri().replaceFirst("(//[^/]*)/$", "$1"));
      Optional.ofNullable(settings.user()).ifPresent(factory::setUsername);
      Optional.ofNullable(settings.password()).ifPresent(factory::setPassword);
      factory.setAutomaticRecoveryEnabled(false);
      factory.setRequestedHeartbeat(settings.isLocal() ? 0 : HEARTBEAT_SECONDS);
      factory.setConnectionTimeout(CONNECT_MILLIS);
      factory.setChannelRpcTimeout(6 * CONNECT_MILLIS);
      // A message past the client's own cap would break the connection and come back for ever.
      factory.setMaxInboundMessageBodySize(Integer.MAX_VALUE);
      factory.setThreadFactory(Threads.named("amqp"));
      factory.setExceptionHandler(new Quiet());
      adjust.accept(factory);
      return factory.newConnection("converge " + settings.queue() + " " + purpose);
    } catch (URISyntaxException | IllegalArgumentException e) {
      throw new OutageException(
          "the broker's address is not of the form amqp://host:port/vhost", null, null);
    } catch (IOException | TimeoutException | GeneralSecurityException e) {
      throw outage(e);
    }
  }

  OutageException outage(Throwable fault) {
    Throwable cause = fault;
    while (cause.getCause() != null) {
      cause = cause.getCause();
    }
    String reason = requireNonNullElse(cause.getMessage(), cause.getClass().getSimpleName());
    return new OutageException(
        "broker " + settings.address() + ": " + reason.replaceAll(".*reply-text=|, class-id.*", ""),
        fault instanceof AuthenticationFailureException
            ? "check the user and password of message_connection"
            : null,
        fault);
  }

  private OutageException vanished(String queue) {
    return new OutageException("queue " + queue + " can be neither found nor declared", null, null);
  }

  @Override
  public void close() {
    publishing.close();
    asking.close();
  }

  /** A lost connection is reported once, by whoever was using it. */
  private static final class Quiet extends ForgivingExceptionHandler {
    @Override
    protected void log(String message, Throwable fault) {
      Event.debug("amqp").with("message", message).with("cause", fault).log();
    }
  }
}
