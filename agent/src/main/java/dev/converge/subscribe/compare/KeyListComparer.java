package dev.converge.subscribe.compare;

import static java.util.Objects.requireNonNull;

import dev.converge.message.Compare;
import dev.converge.message.Envelope;
import dev.converge.message.compare.Findings;
import dev.converge.message.compare.Findings.Detail;
import dev.converge.message.compare.Findings.Difference;
import dev.converge.message.compare.Findings.Flag;
import dev.converge.message.compare.KeyVersion;
import dev.converge.message.execution.DeleteOption;
import dev.converge.message.execution.Depth;
import dev.converge.message.execution.Scope;
import dev.converge.record.Key;
import dev.converge.record.TableSchema;
import dev.converge.record.condition.Condition;
import dev.converge.subscribe.apply.BatchApplier;
import dev.converge.subscribe.compare.TargetRows.FoundRow;
import dev.converge.subscribe.retry.ParkedKeyCache;
import dev.converge.table.CanonicalKeyMap;
import dev.converge.table.Target;
import dev.converge.table.Visibility;
import dev.converge.table.capability.WriteLimits;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Answers one compare's lists, with one look-up for all their keys. */
public final class KeyListComparer {
  private final Target target;
  private final BatchApplier applier;
  private final boolean comparesVersions;
  private final String table;
  private final Envelope envelope;
  private final Compare compare;
  private final Compare.Lists lists;
  private final @Nullable Scope scope;

  public KeyListComparer(
      Target target, BatchApplier applier, boolean comparesVersions, Envelope envelope) {
    this.target = target;
    this.applier = applier;
    this.comparesVersions = comparesVersions;
    this.table = envelope.table();
    this.envelope = envelope;
    this.compare = envelope.bodyAs(Compare.class);
    this.scope = compare.scope();
    this.lists = compare.lists();
  }

  public Findings findings(boolean redelivered) {
    long checked = (long) lists.present().size() + lists.absent().size() + lists.left().size();
    Optional<TableSchema> stored = target.schema(table);
    if (stored.isEmpty()) {
      List<Key> gone =
          Stream.concat(lists.gone().stream(), KeyVersion.keys(lists.left()).stream()).toList();
      return Findings.ofMissing(checked, KeyVersion.keys(lists.present()), gone, reasons());
    }
    return new Comparison(stored.get()).findings(checked, redelivered);
  }

  private List<Detail> reasons() {
    List<Detail> details = new ArrayList<>();
    for (KeyVersion entry : lists.present()) {
      String reason = applier.whyParked(table, entry.key());
      if (reason != null) {
        details.add(new Detail(entry.key(), List.of(), false, null, reason, Set.of()));
      }
    }
    return details;
  }

  private boolean has(Scope.Option option) {
    return scope != null && scope.has(option);
  }

  /** The compare against a table that exists. */
  private final class Comparison {
    private final CompareSchemas schemas;
    private final TableSchema identity;
    private final TargetRows rows;
    private final CanonicalKeyMap keys;
    private final Set<Key> hidden = new HashSet<>();
    private Visibility visibility;

    private final List<Key> missing = new ArrayList<>();
    private final List<KeyVersion> changed = new ArrayList<>();
    private final List<Key> gone = new ArrayList<>(lists.gone());
    private final List<Key> extra = new ArrayList<>();
    private final List<Key> outside = new ArrayList<>();
    private final List<Detail> details = new ArrayList<>();

    Comparison(TableSchema stored) {
      schemas = CompareSchemas.of(target, table, scope, stored);
      identity = schemas.identity();
      rows = new TargetRows(target, schemas, lists);
      keys = rows.keys();
      visibility = rows.visibility();
    }

    Findings findings(long checked, boolean redelivered) {
      findHidden(rows::notFound);
      lists.present().forEach(this::checkPresent);
      List<Key> left = checkLeft();
      List<Key> expectedAbsent =
          Stream.concat(lists.gone().stream(), lists.absent().stream()).toList();
      Set<Key> foreign =
          RelatedRowParentFinder.withoutParentInScope(
              target,
              identity,
              scope,
              expectedAbsent.stream().filter(rows::has).map(keys::canonical).toList());
      Predicate<Key> isExtra = key -> rows.has(key) && !foreign.contains(keys.canonical(key));
      expectedAbsent.stream().filter(rows::has).filter(isExtra.negate()).forEach(outside::add);
      List<Key> extras = new ArrayList<>(lists.gone().stream().filter(isExtra).toList());
      List<Key> deleted =
          deleteAbsent(
              lists.absent().stream().filter(isExtra).distinct().toList(), extras, redelivered);
      expectedAbsent.stream()
          .filter(key -> hidden.contains(keys.canonical(key)))
          .forEach(extras::add);
      addExtra(extras, left);
      // Hidden rows matter only for keys that should be absent: any other is reported as missing.
      String incompleteReason =
          Set.copyOf(extra).containsAll(expectedAbsent) ? null : visibility.incompleteReason();
      return new Findings(
          checked, missing, changed, deleted, gone, extra, details, incompleteReason, outside);
    }

    private void findHidden(Supplier<Collection<Key>> unseen) {
      if (visibility.incompleteReason() != null) {
        hidden.addAll(target.hiddenKeys(schemas.keysWhere(Condition.ALL), unseen.get()));
      }
    }

    private void checkPresent(KeyVersion entry) {
      FoundRow row = rows.of(entry.key());
      if (row == null) {
        missing.add(entry.key());
        String note =
            keys.isPossible(entry.key()) ? null : "the target's key cannot hold it exactly";
        addDetail(entry, List.of(), false, note, Set.of());
      } else if (differs(entry, row)) {
        addChanged(entry, row);
      }
    }

    private boolean differs(KeyVersion entry, FoundRow row) {
      // Where content is not compared, a row whose last record was parked is taken to be stale.
      return !row.columns().isEmpty()
          || differsInVersion(entry, row)
          || (scope != null && scope.depth() != Depth.CONTENT && isParked(entry.key()));
    }

    /**
     * A row that has left the source's condition first gets its last update, unless it is to be
     * deleted. Gives the keys of those that are then extra.
     */
    private List<Key> checkLeft() {
      List<Key> left = new ArrayList<>();
      Set<Key> stale = insideCondition(KeyVersion.keys(lists.left()));
      for (KeyVersion entry : lists.left()) {
        FoundRow row = rows.of(entry.key());
        boolean refreshes = row != null && !has(DeleteOption.DELETE_UNMATCHED);
        if (refreshes
            && (stale.contains(keys.canonical(entry.key()))
                || differs(entry, requireNonNull(row)))) {
          addChanged(entry, requireNonNull(row));
        } else {
          gone.add(entry.key());
          if (row != null) {
            (has(DeleteOption.WHOLE_TARGET) ? left : outside).add(entry.key());
          }
        }
      }
      return left;
    }

    /** Those of these rows that the table's condition selects here, if it can be tried here. */
    private Set<Key> insideCondition(List<Key> listed) {
      Set<Key> inside = new HashSet<>();
      // Skip the condition for a related row: it goes out of scope when its parent does.
      if (!listed.isEmpty()
          && scope != null
          && scope.condition() != null
          && scope.owners().isEmpty()) {
        target.lookUp(
            schemas.keysWhere(Condition.parse(scope.condition())),
            keys.canonical(listed),
            row -> inside.add(schemas.keyOf(row)));
      }
      return inside;
    }

    /**
     * Deletes the rows that were found, and returns the deleted keys. Others go to {@code extras}.
     */
    private List<Key> deleteAbsent(List<Key> found, List<Key> extras, boolean redelivered) {
      if (lists.absent().isEmpty() || !compare.reference().repairs()) {
        extras.addAll(found);
        return List.of();
      }
      ExtraRowDeleter deleter = new ExtraRowDeleter(target, applier, envelope, schemas);
      ExtraRowDeleter.Outcome outcome =
          deleter.delete(found.stream().map(keys::canonical).toList());
      Set<Key> deleted = new HashSet<>(outcome.unseen());
      visibility = visibility.and(outcome.visibility());
      findHidden(() -> deleted);
      found.stream().filter(key -> !deleted.contains(keys.canonical(key))).forEach(extras::add);
      // An earlier answer, which was lost or superseded, may have deleted some already.
      if (found.size() < lists.absent().size()
          && (redelivered || compare.reference().request() != null)) {
        List<Key> absent = lists.absent().stream().filter(key -> !rows.has(key)).toList();
        deleted.addAll(deleter.deletedEarlier(keys.canonical(absent)));
      }
      deleted.removeAll(hidden);
      return lists.absent().stream().filter(key -> deleted.contains(keys.canonical(key))).toList();
    }

    private boolean isParked(Key listed) {
      return applier.whyParked(table, keys.canonical(listed)) != null;
    }

    private boolean differsInVersion(KeyVersion entry, FoundRow row) {
      return (comparesVersions || scope != null)
          && identity.version() != null
          && entry.version() != null
          && !schemas.hasVersion(entry, row.version());
    }

    private void addChanged(KeyVersion entry, FoundRow row) {
      changed.add(new KeyVersion(entry.key(), row.version()));
      String version = schemas.versionOf(entry);
      int order =
          version == null || row.version() == null
              ? 0
              : schemas.versionType().compare(row.version(), version);
      List<Difference> columns = row.columns();
      if (columns.isEmpty() && scope != null && differsInVersion(entry, row)) {
        columns =
            List.of(new Difference(requireNonNull(identity.version()), version, row.version()));
      }
      addDetail(
          entry,
          columns,
          order < 0,
          null,
          order > 0 && scope != null ? Set.of(Flag.AHEAD) : Set.of());
    }

    /** Reports rows that the source lacks, and those that it has only outside the condition. */
    private void addExtra(List<Key> extras, List<Key> left) {
      List<Key> all = Stream.concat(extras.stream(), left.stream()).toList();
      extra.addAll(all);
      boolean checksCondition =
          has(DeleteOption.WHOLE_TARGET) && requireNonNull(scope).condition() != null;
      Set<Key> inside = checksCondition ? insideCondition(all) : Set.of();
      boolean mayDelete = has(DeleteOption.DELETE_UNMATCHED) || has(DeleteOption.EXTRA_ONLY);
      Map<Key, Map<String, Long>> dependentRows =
          mayDelete && !all.isEmpty() && !compare.reference().repairs()
              ? target
                  .relations()
                  .map(relations -> relations.dependentRows(table, keys.canonical(all)))
                  .orElse(Map.of())
              : Map.of();
      // A target without relations is an instance, whose parent tables show their children's rows.
      Set<Key> moved =
          compare.source() == null || target.relations().isEmpty()
              ? Set.of()
              : Set.copyOf(compare.source().moved());
      for (int i = 0; i < all.size(); i++) {
        Key key = keys.canonical(all.get(i));
        boolean hasLeft = i >= extras.size();
        Set<Flag> flags = new HashSet<>(hasLeft ? Set.of(Flag.LEFT) : Set.of());
        List<String> notes = new ArrayList<>();
        if (checksCondition ? !inside.contains(key) : hasLeft) {
          flags.add(Flag.OUTSIDE);
        }
        if (!flags.isEmpty()) {
          notes.add("outside the table's condition");
        }
        if (moved.contains(all.get(i))) {
          flags = Set.of(Flag.MOVED);
          notes.add("it has moved to another table");
        }
        dependentRows
            .getOrDefault(key, Map.of())
            .forEach(
                (child, count) ->
                    notes.add("rows of %s that must move or go first: %d".formatted(child, count)));
        addDetail(
            new KeyVersion(all.get(i), null),
            List.of(),
            false,
            notes.isEmpty() ? null : String.join("; ", notes),
            flags);
      }
    }

    /**
     * Why a repair cannot fix a row that differs in these columns, if the table's definition shows
     * it.
     */
    private @Nullable String whyUnwritable(List<Difference> columns) {
      WriteLimits limits = target.writeLimits().orElse(null);
      if (limits == null || scope == null || !compare.reference().repairs()) {
        return null;
      }
      List<String> names = columns.stream().map(Difference::name).toList();
      return !names.isEmpty() && names.stream().allMatch(name -> limits.generates(table, name))
          ? "the target generates " + String.join(", ", names)
          : limits.keyConflict(table);
    }

    private void addDetail(
        KeyVersion entry,
        List<Difference> columns,
        boolean behind,
        @Nullable String note,
        Set<Flag> known) {
      Key key = keys.canonical(entry.key());
      ParkedKeyCache.ParkedReason refusal = applier.parkedReason(table, key);
      String reason =
          hidden.contains(key)
              ? "the target hides this row"
              : refusal != null ? refusal.reason() : note != null ? note : whyUnwritable(columns);
      Set<Flag> flags = new HashSet<>(known);
      if (refusal != null && refusal.blocked()) {
        flags.add(Flag.BLOCKED);
      }
      boolean cameWithRecord = scope != null && rows.hasRecord(entry.key());
      if (reason != null || !columns.isEmpty() || !flags.isEmpty() || cameWithRecord) {
        String fingerprint = scope == null ? null : rows.fingerprint(entry);
        details.add(new Detail(entry.key(), columns, behind, fingerprint, reason, flags));
      }
    }
  }
}
