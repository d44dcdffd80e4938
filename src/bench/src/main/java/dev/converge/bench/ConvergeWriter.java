package dev.converge.bench;

import dev.converge.testkit.TestDatabase;
import java.io.IOException;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;

/** Writes through a daemon, timed from a filled queue to the last commit. */
final class ConvergeWriter implements Writer {
  private final TestDatabase database;
  private final Messages messages;
  private final Function<Load, Stream<byte[]>> encoding;
  private final Daemon daemon;
  private final WorkQueue queue;

  ConvergeWriter(
      Plan plan, TestDatabase database, Messages messages, Function<Load, Stream<byte[]>> encoding)
      throws IOException {
    this.database = database;
    this.messages = messages;
    this.encoding = encoding;
    daemon = Daemon.subscribing(plan, database, messages);
    queue = daemon.openQueue();
  }

  @Override
  public String name() {
    return "Converge";
  }

  @Override
  public TestDatabase database() {
    return database;
  }

  @Override
  public double write(Load load) throws Exception {
    Stream<byte[]> schemas = load.tables().stream().map(messages::schema);
    // A compare is answered only when all before it is committed, so its ack stops the clock.
    byte[] finish = messages.compare(UUID.randomUUID().toString(), 1, true, List.of());
    Stream<byte[]> shares = Stream.concat(schemas, encoding.apply(load));
    return queue.fillAndDrain(Stream.concat(shares, Stream.<byte[]>of(finish)), 1).seconds();
  }

  @Override
  public void close() throws IOException {
    queue.close();
    daemon.close();
  }
}
