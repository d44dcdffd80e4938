package dev.converge.daemon;

import dev.converge.broker.Broker;
import dev.converge.broker.MessageConnection;
import dev.converge.broker.Parked;
import dev.converge.broker.ParkedQueue;
import dev.converge.broker.Queues;
import dev.converge.config.Settings;
import dev.converge.ledger.Discrepancy;
import dev.converge.ledger.Execution;
import dev.converge.message.Decoder;
import dev.converge.message.Records;
import dev.converge.record.InvalidRecordException;
import dev.converge.record.Key;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BinaryOperator;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Tries a queue's parked messages again. A record whose key is known is read afresh from the source
 * by the ordinary loop, and its copy is removed only when that is over. The rest are replayed.
 */
public final class Unparking {
  /** Bounds the heap. The rest stay parked for the next run. */
  private static final int MOST_KEYS = 200_000;

  private final Agent agent;
  private final MessageConnection connection;
  private final Broker broker;
  private final ParkedQueue parked;
  private final Predicate<Parked> chosen;
  private final Decoder decoder;
  private final Map<Subject, Instant> asked = new HashMap<>();
  private final Map<Subject, Instant> newest = new HashMap<>();
  private final Map<Subject, Answer> answers = new HashMap<>();
  private final List<String> problems = new ArrayList<>();
  private long remaining;

  private record Subject(String table, Key key) {}

  private enum Answer {
    SETTLED,
    ONLY_IN_TARGET,
    UNSETTLED
  }

  /**
   * What came of it.
   *
   * @param asked keys that the source was asked for
   * @param replayed messages that were published again as they were
   * @param remaining messages that are still parked, or parked again, apart from any of those
   * @param problems why the source could not be asked for a table
   */
  public record Outcome(long asked, long replayed, long remaining, List<String> problems) {}

  public Unparking(Agent agent, MessageConnection connection, Predicate<Parked> chosen) {
    this.agent = agent;
    this.connection = connection;
    this.broker = agent.broker(connection);
    this.parked = new ParkedQueue(broker);
    this.chosen = chosen;
    this.decoder = new Decoder(connection.key());
  }

  /**
   * Does it, once.
   *
   * @param replayAll whether to leave the source out, even if there is one
   */
  public Outcome run(boolean replayAll) {
    if (parked.size() == 0) {
      return new Outcome(0, 0, 0, problems);
    }
    boolean asks = !replayAll && hasSource();
    if (asks) {
      noteNewest(asked, subject -> asked.size() < MOST_KEYS || asked.containsKey(subject));
    }
    if (!asked.isEmpty()) {
      askSource();
      noteNewest(newest, asked::containsKey);
    }
    Predicate<Parked> replays = each -> !asks || isBeyondTheSource(each);
    Replay replay = new Replay(broker, parked);
    parked.remove(
        Long.MAX_VALUE,
        chosen.and(
            each -> {
              if (replays.test(each)) {
                replay.expect(each);
                return false;
              }
              boolean obsolete = isObsolete(each);
              remaining += obsolete ? 0 : 1;
              return obsolete;
            }),
        () -> {});
    long replayed = replay.run(chosen.and(replays));
    return new Outcome(asked.size(), replayed, remaining + replay.left(), problems);
  }

  private boolean hasSource() {
    Queues queues = broker.queues();
    for (Settings.ShareTask task : agent.settings().share()) {
      if (task.settings().connection().queue().equals(queues.base())) {
        return task.database() != null || task.instance() != null;
      }
    }
    boolean hasUpstream = isConsumed(queues.requests());
    if (agent.settings().monitored().stream()
        .anyMatch(each -> each.queue().equals(queues.base()))) {
      return hasUpstream;
    }
    if (hasUpstream && isConsumed(queues.acks())) {
      throw new UsageException(
          "the source of queue "
              + queues.base()
              + " is asked through another agent's ledger; run this with that agent's --conf, or give --replay");
    }
    return false;
  }

  private boolean isConsumed(String queue) {
    return broker.find(queue).filter(load -> load.consumers() > 0).isPresent();
  }

  private void noteNewest(Map<Subject, Instant> times, Predicate<Subject> wanted) {
    parked.browse(
        Long.MAX_VALUE,
        each ->
            subjectOf(each)
                .filter(subject -> chosen.test(each) && wanted.test(subject))
                .ifPresent(
                    subject ->
                        times.merge(
                            subject,
                            each.time(),
                            BinaryOperator.maxBy(Comparator.naturalOrder()))));
  }

  private void askSource() {
    Errand errand = new Errand(agent, connection);
    asked.keySet().stream()
        .collect(
            Collectors.groupingBy(
                Subject::table, Collectors.mapping(Subject::key, Collectors.toList())))
        .forEach((table, keys) -> noteAnswers(errand.repair(table, keys)));
  }

  private void noteAnswers(Execution execution) {
    if (execution.state() == Execution.State.FAILED) {
      problems.add(execution.table() + ": " + execution.cause());
      return;
    }
    agent
        .ledger()
        .read(
            books -> {
              books
                  .discrepancies()
                  .visit(
                      execution.id(),
                      history -> {
                        Discrepancy last = history.get(history.size() - 1);
                        answers.put(new Subject(execution.table(), last.key()), answerIn(last));
                        return true;
                      });
              return true;
            });
  }

  private static Answer answerIn(Discrepancy last) {
    if (last.status() != Discrepancy.Status.UNRESOLVED) {
      return Answer.SETTLED;
    }
    return last.kind() == Discrepancy.Kind.EXTRA ? Answer.ONLY_IN_TARGET : Answer.UNSETTLED;
  }

  /** Whether asking the source cannot stand in for it. */
  private boolean isBeyondTheSource(Parked each) {
    return subjectOf(each).map(subject -> isDueDelete(each, subject)).orElse(true);
  }

  /** A parked delete still stands if the source lacks the row and the target has it. */
  private boolean isDueDelete(Parked each, Subject subject) {
    try {
      return answers.get(subject) == Answer.ONLY_IN_TARGET
          && decoder.decode(each.message().body()).bodyAs(Records.class).write()
              == Records.Write.DELETE;
    } catch (InvalidRecordException unreadable) {
      return true;
    }
  }

  /** A key that is still wrong keeps its newest copy, however many rounds parked it again. */
  private boolean isObsolete(Parked each) {
    Subject subject = subjectOf(each).orElseThrow();
    Answer answer = answers.get(subject);
    Instant latest = newest.get(subject);
    if (answer == null || latest == null) {
      return false;
    }
    return each.time().isBefore(latest)
        || (answer != Answer.UNSETTLED && each.time().equals(asked.get(subject)));
  }

  private static Optional<Subject> subjectOf(Parked each) {
    String table = each.table();
    Key key = each.key();
    return table == null || key == null ? Optional.empty() : Optional.of(new Subject(table, key));
  }
}
