package dev.converge.subscribe;

import dev.converge.broker.Background;
import dev.converge.broker.Broker;
import dev.converge.broker.Publisher;
import dev.converge.message.Ack;
import dev.converge.message.Compare;
import dev.converge.message.Envelope;
import dev.converge.message.Probe;
import dev.converge.record.InvalidRecordException;
import dev.converge.status.Patience;
import dev.converge.table.RefusedException;
import dev.converge.table.Target;
import java.util.Map;
import java.util.function.Supplier;

/** Answers each compare with one ack. The consumer's thread owns it. */
final class Answers {
  private final SubscribeSettings settings;
  private final String acks;
  private final Target target;
  private final Writer writer;
  private final Probes probes;
  private final Background background;
  private final Patience patience;

  Answers(
      SubscribeSettings settings,
      Broker broker,
      Target target,
      Writer writer,
      Probes probes,
      Background background,
      Patience patience) {
    this.settings = settings;
    this.acks = broker.queues().acks();
    this.target = target;
    this.writer = writer;
    this.probes = probes;
    this.background = background;
    this.patience = patience;
  }

  /** Call it once everything before the compare is committed. */
  void answer(Envelope envelope, boolean redelivered, Publisher publisher) {
    String table = envelope.table();
    Compare compare = envelope.bodyAs(Compare.class);
    Probe probe = compare.probe();
    if (probe instanceof Probe.Release) {
      probes.release(compare.reference().execution());
    } else if (probe == null) {
      KeyedCompare keyed = new KeyedCompare(target, writer, settings.comparesVersions(), envelope);
      send(table, compare, () -> Ack.of(compare, keyed.findings(redelivered)), publisher);
    } else {
      Supplier<Ack> ack = () -> Ack.of(compare, probes.answer(table, compare, probe));
      if (probe instanceof Probe.Digests || probe instanceof Probe.Count) {
        background.start(
            table, compare.reference().execution(), own -> send(table, compare, ack, own));
      } else {
        send(table, compare, ack, publisher);
      }
    }
  }

  private void send(String table, Compare compare, Supplier<Ack> answer, Publisher publisher) {
    byte[] message = encode(table, attempt(table, compare, answer), publisher);
    if (message.length > Publisher.MAX_MESSAGE_BYTES) {
      String error = "the ack would be too large for the broker; send smaller compares";
      message = encode(table, Ack.failure(compare.reference(), compare.source(), error), publisher);
    }
    byte[] ack = message;
    patience.run(
        () -> {
          publisher.publish(acks, ack, Map.of());
          publisher.confirm();
        });
  }

  private byte[] encode(String table, Ack ack, Publisher publisher) {
    return publisher.encoder().encode(new Envelope(table, target.kind(), null, ack));
  }

  private Ack attempt(String table, Compare compare, Supplier<Ack> answer) {
    try {
      if (!settings.accepts(table)) {
        throw new RefusedException(settings.refusal(table));
      }
      return patience.get(answer);
    } catch (RefusedException | InvalidRecordException e) {
      return Ack.failure(compare.reference(), compare.source(), "target: " + e.getMessage());
    }
  }
}
