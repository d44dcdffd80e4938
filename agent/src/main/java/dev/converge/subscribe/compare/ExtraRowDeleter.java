package dev.converge.subscribe.compare;

import dev.converge.message.Compare;
import dev.converge.message.Envelope;
import dev.converge.message.execution.RepairRestriction;
import dev.converge.message.execution.Scope;
import dev.converge.record.Key;
import dev.converge.record.Row;
import dev.converge.record.condition.Condition;
import dev.converge.subscribe.apply.BatchApplier;
import dev.converge.table.Target;
import dev.converge.table.Visibility;
import dev.converge.table.write.Change;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Deletes the rows that a repair lists as absent. Its keys are the target's own. */
record ExtraRowDeleter(
    Target target, BatchApplier applier, Envelope envelope, CompareSchemas schemas) {
  /** The keys that a look-up after the deletes did not find, and what it could see. */
  record Outcome(Set<Key> unseen, Visibility visibility) {}

  Outcome delete(List<Key> keys) {
    applier.write(keys.stream().map(this::deletion).toList());
    Set<Key> unseen = new HashSet<>(keys);
    Visibility visibility =
        target.lookUp(
            schemas.keysWhere(Condition.ALL),
            Set.copyOf(keys),
            row -> unseen.remove(schemas.keyOf(row)));
    return new Outcome(unseen, visibility);
  }

  private Change deletion(Key key) {
    Scope scope = envelope.bodyAs(Compare.class).scope();
    Row row = schemas.identity().rowOf(key);
    return new Change(
            envelope.table(), Change.Action.DELETE, row, envelope.stamp(), Map.of(), execution())
        .skippingTriggers(scope != null && scope.has(RepairRestriction.WITHOUT_TRIGGERS));
  }

  /** Those of these keys whose rows the same execution has archived as deleted. */
  Set<Key> deletedEarlier(Set<Key> keys) {
    Set<Key> deleted = new HashSet<>();
    target
        .archive()
        .ifPresent(
            archive ->
                archive.readDeleted(
                    envelope.table(),
                    execution(),
                    copy -> {
                      Key key = schemas.keyOf(copy);
                      if (keys.contains(key)) {
                        deleted.add(key);
                      }
                    }));
    return deleted;
  }

  private String execution() {
    return envelope.bodyAs(Compare.class).reference().execution();
  }
}
