package dev.converge.monitor;

import dev.converge.ledger.Counts;
import dev.converge.ledger.Discrepancy;
import dev.converge.ledger.Discrepancy.Kind;
import dev.converge.ledger.Discrepancy.Status;
import dev.converge.ledger.Question;
import dev.converge.ledger.Question.Stage;
import dev.converge.message.Ack;
import dev.converge.message.Entry;
import dev.converge.message.Findings;
import dev.converge.message.Inquiry;
import dev.converge.message.Plan;
import dev.converge.message.Reference;
import dev.converge.message.Request;
import dev.converge.message.Scope;
import dev.converge.record.Key;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Folds one ack's lists into its keys' histories, and works out what to ask next. It is pure: the
 * counts move by the difference between each key's history before and after, so they are exact
 * however often a key is named.
 */
final class KeyFold {
  private final Draft execution;
  private final @Nullable Question question;
  private final Findings findings;
  private final int round;
  private final int maxRounds;

  private final Map<Key, Discrepancy> found = new LinkedHashMap<>();
  private final Set<Key> behind = new HashSet<>();
  private final Set<Key> gone;
  private final Set<Key> deleted;
  private final Set<Key> keys = new LinkedHashSet<>();

  private final List<Discrepancy> rows = new ArrayList<>();
  private final List<Key> forgotten = new ArrayList<>();
  private final List<Discrepancy> toAskAgain = new ArrayList<>();

  /** The rows to save, the keys whose rows to drop, and the questions to add. */
  record Result(List<Discrepancy> rows, List<Key> forgotten, List<Question> questions) {}

  /**
   * A fold of one ack.
   *
   * @param question what the ack answers; null in the first pass
   */
  KeyFold(Draft execution, @Nullable Question question, Ack ack, int maxRounds) {
    this.execution = execution;
    this.question = question;
    this.findings = ack.findings();
    this.round = question == null ? 1 : question.round();
    this.maxRounds = maxRounds;
    this.gone = Set.copyOf(findings.gone());
    this.deleted = Set.copyOf(findings.deleted());
    collectFindings();
    if (question != null) {
      keys.addAll(question.request().keys());
      ack.remarks().deferred().forEach(keys::remove);
    }
    keys.addAll(found.keySet());
    keys.addAll(findings.deleted());
  }

  /** The keys whose histories it needs. */
  Set<Key> keys() {
    return keys;
  }

  Result apply(Map<Key, List<Discrepancy>> histories) {
    for (Key key : keys) {
      List<Discrepancy> before = histories.getOrDefault(key, List.of());
      List<Discrepancy> after = fold(key, before);
      execution.count(countsOf(after).minus(countsOf(before)));
      after.stream().filter(row -> !before.contains(row)).forEach(rows::add);
      if (after.isEmpty() && !before.isEmpty()) {
        forgotten.add(key);
      }
    }
    return new Result(rows, forgotten, round < maxRounds ? questions() : List.of());
  }

  private void collectFindings() {
    Map<Key, Findings.Detail> details = new HashMap<>();
    findings.details().forEach(detail -> details.put(detail.key(), detail));
    findings.details().stream().filter(Findings.Detail::behind).forEach(d -> behind.add(d.key()));
    if (execution.kind() != Plan.Kind.DELETES) {
      findings.missing().forEach(key -> find(key, Kind.NOT_FOUND, null, details.get(key)));
      findings
          .changed()
          .forEach(row -> find(row.key(), Kind.CHANGED, row.version(), details.get(row.key())));
    }
    findings.extra().forEach(key -> find(key, Kind.EXTRA, null, details.get(key)));
  }

  private void find(
      Key key, Kind kind, @Nullable String version, Findings.@Nullable Detail detail) {
    boolean toDelete =
        kind == Kind.EXTRA && (isNominated() || execution.has(Scope.Option.UNMATCHED));
    Discrepancy.Evidence evidence =
        detail == null
            ? new Discrepancy.Evidence(version, List.of(), null, null)
            : new Discrepancy.Evidence(
                version,
                detail.columns(),
                kind != Kind.EXTRA || toDelete ? detail.sql() : null,
                detail.reason());
    found.put(key, new Discrepancy(key, round, kind, Status.UNRESOLVED, toDelete, false, evidence));
  }

  private List<Discrepancy> fold(Key key, List<Discrepancy> before) {
    List<Discrepancy> after = new ArrayList<>(before);
    Discrepancy latest = before.isEmpty() ? null : before.get(before.size() - 1);
    Discrepancy now = found.get(key);
    if (latest != null
        && latest.status() == Status.UNRESOLVED
        && (round > 1 || deleted.contains(key))) {
      if (now == null && wasFalseAlarm(key)) {
        return List.of();
      }
      after.set(after.size() - 1, latest.settled(outcome(latest, now), deleted.contains(key)));
    } else if (deleted.contains(key) && (latest == null || latest.round() < round)) {
      Discrepancy.Evidence none = new Discrepancy.Evidence(null, List.of(), null, null);
      after.add(
          new Discrepancy(
              key, round, Kind.NOT_DELETED, Status.SYNCED_IN_DATABASE, true, true, none));
      return after;
    }
    if (now != null) {
      boolean sameRound = latest != null && latest.round() >= round;
      // Digests and a delete query can both name a key, and only the query may doom it.
      boolean newlyDoomed = now.toDelete() && before.stream().noneMatch(Discrepancy::toDelete);
      if (!sameRound) {
        after.add(now);
      } else if (newlyDoomed) {
        after.replaceAll(row -> row.round() == round ? now : row);
      }
      if (!sameRound || newlyDoomed) {
        tally(now, before.isEmpty(), newlyDoomed);
        if (isWorthAskingAgain(now, latest)) {
          toAskAgain.add(now);
        }
      }
    }
    return after;
  }

  private Status outcome(Discrepancy latest, @Nullable Discrepancy now) {
    if (latest.kind() != Kind.EXTRA && gone.contains(latest.key())) {
      return Status.GONE_FROM_SOURCE;
    }
    if (question != null && question.stage() == Stage.REPAIR) {
      return Status.RESHARED;
    }
    return now == null ? Status.SYNCED_IN_DATABASE : Status.UNRESOLVED;
  }

  /** Where we only look, a difference that has cleared by itself was a change in flight. */
  private boolean wasFalseAlarm(Key key) {
    return execution.plan() != null
        && question != null
        && question.stage() == Stage.LOOK
        && !deleted.contains(key);
  }

  private void tally(Discrepancy now, boolean firstSighting, boolean newlyDoomed) {
    Progress progress = execution.progress();
    if (newlyDoomed) {
      progress.doomed++;
      progress.doomedUnmatched |= !isNominated();
    }
    if (firstSighting && now.kind() == Kind.CHANGED && !behind.contains(now.key())) {
      progress.overwrites++;
      now.evidence()
          .columns()
          .forEach(column -> progress.blame.merge(column.name(), 1L, Long::sum));
    }
  }

  /** What cannot be repaired stands once it has been seen twice alike. */
  private boolean isWorthAskingAgain(Discrepancy now, @Nullable Discrepancy latest) {
    if (now.kind() == Kind.EXTRA && execution.plan() == null) {
      return false;
    }
    return stageOf(now) != Stage.LOOK
        || latest == null
        || latest.kind() != now.kind()
        || !Objects.equals(latest.evidence().version(), now.evidence().version());
  }

  private Stage stageOf(Discrepancy row) {
    if (!execution.progress().repair || (row.kind() == Kind.EXTRA && !row.toDelete())) {
      return Stage.LOOK;
    }
    return row.kind() == Kind.EXTRA ? Stage.DELETE : Stage.REPAIR;
  }

  private List<Question> questions() {
    Map<Stage, List<Discrepancy>> byStage = new EnumMap<>(Stage.class);
    toAskAgain.forEach(
        row -> byStage.computeIfAbsent(stageOf(row), s -> new ArrayList<>()).add(row));
    List<Question> questions = new ArrayList<>();
    byStage.forEach(
        (stage, wrong) -> {
          List<Key> extra = keysOf(wrong, Kind.EXTRA);
          Request request =
              new Request(
                  Reference.to(execution.id()),
                  keysOf(wrong, Kind.NOT_FOUND),
                  wrong.stream()
                      .filter(row -> row.kind() == Kind.CHANGED)
                      .map(row -> new Entry(row.key(), row.evidence().version()))
                      .toList(),
                  null,
                  extra.isEmpty() ? null : new Inquiry.LookUp(extra, Inquiry.Delete.NEVER));
          questions.add(new Question(stage, round + 1, isNominated(), request));
        });
    return questions;
  }

  private boolean isNominated() {
    return question != null && question.nominated();
  }

  private static List<Key> keysOf(List<Discrepancy> rows, Kind kind) {
    return rows.stream().filter(row -> row.kind() == kind).map(Discrepancy::key).toList();
  }

  /** What one key adds to its execution's counts. */
  private static Counts countsOf(List<Discrepancy> history) {
    Function<Predicate<Discrepancy>, Integer> any = test -> history.stream().anyMatch(test) ? 1 : 0;
    return history.isEmpty()
        ? Counts.ZERO
        : new Counts(
            0,
            any.apply(row -> row.kind() == Kind.NOT_FOUND),
            any.apply(row -> row.kind() == Kind.CHANGED),
            any.apply(row -> row.kind() == Kind.EXTRA),
            any.apply(row -> row.status() == Status.RESHARED),
            any.apply(Discrepancy::deleted),
            history.get(history.size() - 1).status() == Status.UNRESOLVED ? 1 : 0);
  }
}
