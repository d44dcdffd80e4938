package dev.converge.subscribe;

import dev.converge.broker.Parked;
import dev.converge.broker.Parking;
import dev.converge.message.Encoder;
import dev.converge.message.Envelope;
import dev.converge.message.Records;
import dev.converge.record.Chunks;
import dev.converge.record.Fields;
import dev.converge.record.InvalidRecordException;
import dev.converge.record.Key;
import dev.converge.record.TableSchema;
import dev.converge.status.Patience;
import dev.converge.status.TaskStatus;
import dev.converge.status.Threads;
import dev.converge.table.Change;
import dev.converge.table.RefusedException;
import dev.converge.table.Rejection;
import dev.converge.table.Target;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Commits changes, and parks those that the target rejects. One thread writes; any may ask why. */
final class Writer {
  private static final int REMEMBERED_REJECTIONS = 50_000;

  private final Target target;
  private final String queue;
  private final int maxBatchSize;
  private final Parking parking;
  private final Encoder encoder;
  private final TaskStatus status;
  private final Patience patience;

  /** Why keys were parked, until a later record of theirs is stored. */
  private final Map<String, Rejected> rejected = new HashMap<>();

  private int failures;

  /** A commit under way. */
  record Begun(
      List<Change> changes, CompletableFuture<List<Rejection>> commit, int failuresBefore) {}

  private record Rejected(TableSchema schema, LinkedHashMap<Key, String> reasons) {}

  Writer(
      Target target, String queue, SubscribeSettings settings, Parking parking, TaskStatus status) {
    this.target = target;
    this.queue = queue;
    this.maxBatchSize = settings.maxBatchSize();
    this.parking = parking;
    this.encoder = new Encoder(settings.connection().key(), null);
    this.status = status;
    this.patience = new Patience(status);
  }

  /** Begins a commit, which may overlap the one before. Each must be finished, in order. */
  Begun begin(List<Change> changes) {
    CompletableFuture<List<Rejection>> commit;
    try {
      if (changes.isEmpty() || changes.size() > maxBatchSize) {
        commit = CompletableFuture.failedFuture(new CancellationException("left to finish"));
      } else {
        commit = target.begin(changes);
      }
    } catch (RuntimeException e) {
      commit = CompletableFuture.failedFuture(e);
    }
    return new Begun(changes, commit, failures);
  }

  /** Returns once each change is committed or safely parked. */
  void finish(Begun begun) {
    boolean succeeded = Threads.await(begun.commit().handle((rejections, fault) -> fault == null));
    if (succeeded && begun.failuresBefore() == failures) {
      settle(begun.changes(), begun.commit().join());
    } else {
      // Doing it again either works or names the fault; and what was begun behind it must follow.
      failures++;
      write(begun.changes());
    }
  }

  /** Commits or parks each change, with nothing else begun, and gives the parked ones. */
  List<Rejection> write(List<Change> changes) {
    List<Rejection> all = new ArrayList<>();
    for (List<Change> some : Chunks.of(changes, maxBatchSize)) {
      List<Rejection> rejections = patience.get(() -> target.commit(some));
      settle(some, rejections);
      all.addAll(rejections);
    }
    return all;
  }

  private void settle(List<Change> changes, List<Rejection> rejections) {
    forgetRejections(changes);
    if (!rejections.isEmpty()) {
      park(patience.get(() -> parkedCopies(rejections)));
    }
    count(changes, rejections);
  }

  void park(List<Parked> messages) {
    patience.run(() -> parking.keep(messages));
  }

  /** Why the last record of this key was parked, if it was, and not too long ago. */
  synchronized @Nullable String whyParked(String table, Key key) {
    Rejected ofTable = rejected.get(table);
    return ofTable == null ? null : ofTable.reasons().get(key);
  }

  private List<Parked> parkedCopies(List<Rejection> rejections) {
    Map<String, TableSchema> schemas = new HashMap<>();
    List<Parked> parked = new ArrayList<>();
    for (Rejection rejection : rejections) {
      Change change = rejection.change();
      TableSchema schema = schemas.computeIfAbsent(change.table(), this::schemaOf);
      Key key = keyOf(schema, change);
      if (key != null) {
        remember(schema, key, rejection.reason());
      }
      Records alone =
          Records.of(Records.Write.valueOf(change.action().name()), List.of(change.row()));
      byte[] message = encoder.encode(new Envelope(change.table(), null, change.stamp(), alone));
      parked.add(Parked.of(message, queue, change.table(), key, rejection.reason()));
    }
    return parked;
  }

  private TableSchema schemaOf(String table) {
    TableSchema undeclared = TableSchema.undeclared(table, Fields.of(List.of()));
    try {
      return target.schema(table).orElse(undeclared);
    } catch (RefusedException e) {
      return undeclared;
    }
  }

  private static @Nullable Key keyOf(TableSchema schema, Change change) {
    try {
      return schema.key().isEmpty() ? null : schema.keyOf(change.row());
    } catch (InvalidRecordException e) {
      return null;
    }
  }

  private synchronized void remember(TableSchema schema, Key key, String reason) {
    if (rejected.size() > REMEMBERED_REJECTIONS / 100) {
      rejected.clear();
    }
    LinkedHashMap<Key, String> reasons =
        rejected
            .computeIfAbsent(schema.table(), table -> new Rejected(schema, new LinkedHashMap<>()))
            .reasons();
    reasons.remove(key);
    reasons.put(key, reason.intern());
    while (reasons.size() > REMEMBERED_REJECTIONS / rejected.size()) {
      reasons.remove(reasons.keySet().iterator().next());
    }
  }

  private synchronized void forgetRejections(List<Change> changes) {
    if (rejected.isEmpty()) {
      return;
    }
    for (Change change : changes) {
      Rejected ofTable = rejected.get(change.table());
      if (ofTable != null) {
        ofTable.reasons().remove(keyOf(ofTable.schema(), change));
      }
    }
    rejected.values().removeIf(ofTable -> ofTable.reasons().isEmpty());
  }

  private void count(List<Change> changes, List<Rejection> rejections) {
    Map<String, Long> applied = new HashMap<>();
    changes.forEach(change -> applied.merge(change.table(), 1L, Long::sum));
    rejections.forEach(rejection -> applied.merge(rejection.change().table(), -1L, Long::sum));
    applied.values().removeIf(records -> records <= 0);
    applied.forEach(status::addApplied);
    Instant stamp = changes.get(changes.size() - 1).stamp();
    if (stamp != null) {
      status.lag(Duration.ofMillis(Math.max(0, Duration.between(stamp, Instant.now()).toMillis())));
    }
  }
}
