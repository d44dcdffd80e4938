package dev.converge.broker;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.BuiltinExchangeType;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.DefaultConsumer;
import dev.converge.status.OutageException;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;

/**
 * What an agent sets up beside a queue that it consumes, so that others can tell who the consumer
 * is. No message passes through any of it.
 *
 * <p>Two exchanges last exactly as long as its connection: one says that an agent is there, and the
 * other's name says on whose behalf. It also consumes a twin of the queue. The broker goes on
 * counting a consumer whose node was lost, and then counts it on both, unlike another program.
 */
record Marks(Broker broker, String queue, Supplier<String> identity) {
  /** Leaves room for the suffixes within the 255 bytes of a name. */
  private static final int LONGEST_STEM = 230;

  /** Sets them up, unless the account may not; the agent then passes for another program. */
  void set(Connection connection) throws IOException {
    try {
      broker.declare(twin());
      Channel channel = connection.createChannel();
      String anchor = anyAgent() + "." + digest(UUID.randomUUID().toString());
      channel.queueDeclare(anchor, false, true, false, Map.of());
      for (String exchange : List.of(ours(), anyAgent())) {
        channel.exchangeDeclare(exchange, BuiltinExchangeType.FANOUT, false, true, true, Map.of());
        channel.queueBind(anchor, exchange, "");
      }
      channel.basicConsume(twin(), new DefaultConsumer(channel));
    } catch (IOException | OutageException e) {
      if (Broker.refusalIn(e) != AMQP.ACCESS_REFUSED) {
        throw e;
      }
    }
  }

  boolean showAnAgent() {
    return broker.hasExchange(anyAgent());
  }

  boolean showOneOfUs() {
    return broker.hasExchange(ours());
  }

  /** Whether that many consumers, counted before this call, are all agents whose node was lost. */
  boolean showAllLost(int consumers) {
    return broker.consumersOf(twin()) >= consumers && !showAnAgent();
  }

  private String twin() {
    return stem(queue) + ".agents";
  }

  private String anyAgent() {
    return stem(queue) + ".held";
  }

  private String ours() {
    return anyAgent() + "." + digest(identity.get());
  }

  static String stem(String queue) {
    return queue.getBytes(UTF_8).length > LONGEST_STEM ? digest(queue) : queue;
  }

  private static String digest(String text) {
    return UUID.nameUUIDFromBytes(text.getBytes(UTF_8)).toString().substring(0, 13);
  }
}
