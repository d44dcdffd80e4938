package dev.converge.subscribe;

import dev.converge.broker.Background;
import dev.converge.broker.Broker;
import dev.converge.broker.Publisher;
import dev.converge.message.Ack;
import dev.converge.message.Compare;
import dev.converge.message.Entry;
import dev.converge.message.Envelope;
import dev.converge.message.Findings;
import dev.converge.message.Probe;
import dev.converge.record.InvalidRecordException;
import dev.converge.record.Key;
import dev.converge.status.Patience;
import dev.converge.table.RefusedException;
import dev.converge.table.Target;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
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
      Ack ack = attempt(table, compare, () -> Ack.of(compare, findings(envelope, redelivered)));
      boolean wanting = !ack.findings().missing().isEmpty() || !ack.findings().changed().isEmpty();
      if (wanting && compare.scope() == null && !settings.messageDelay().isZero()) {
        lookAgainLater(table, compare, ack.findings());
      } else {
        send(table, compare, () -> ack, publisher);
      }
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

  private Findings findings(Envelope compare, boolean redelivered) {
    return new KeyedCompare(target, writer, settings.comparesVersions(), compare)
        .findings(redelivered);
  }

  /** Only the looking is put off. A delete that waited could remove a row restored meanwhile. */
  private void lookAgainLater(String table, Compare compare, Findings first) {
    Set<Key> wrong = new HashSet<>(first.missing());
    wrong.addAll(Entry.keys(first.changed()));
    List<Entry> entries =
        compare.lists().present().stream().filter(e -> wrong.contains(e.key())).toList();
    Compare again =
        new Compare(compare.reference(), Compare.Lists.of(entries, List.of()), null, null, null);
    Supplier<Ack> ack =
        () -> {
          Findings later = findings(Envelope.of(table, again), false);
          return Ack.of(
              again,
              new Findings(
                  first.checked(),
                  later.missing(),
                  later.changed(),
                  first.deleted(),
                  first.gone(),
                  first.extra(),
                  later.details(),
                  later.targetDoubt()));
        };
    background.startAfter(
        settings.messageDelay(),
        table,
        compare.reference().execution(),
        own -> send(table, again, ack, own));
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
