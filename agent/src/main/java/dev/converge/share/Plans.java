package dev.converge.share;

import dev.converge.ledger.Job;
import dev.converge.message.Definition;
import dev.converge.message.Depth;
import dev.converge.message.Plan;
import dev.converge.message.Scope;
import dev.converge.record.Condition;
import dev.converge.record.Term;
import dev.converge.table.RefusedException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The plan for each kind of execution. */
final class Plans {
  private Plans() {}

  static Plan compare(SharedTable table, Job.Options options, Depth depth, boolean mayDelete) {
    Set<Scope.Option> flags =
        new HashSet<>(
            mayDelete
                ? options.flags()
                : options.flags().stream().filter(flag -> flag != Scope.Option.UNMATCHED).toList());
    if (table.settings().deletes().unmatched()) {
      flags.add(Scope.Option.UNMATCHED);
    }

    Condition where = Condition.parse(options.where());
    requireEvaluable(where.and(table.settings().condition()));
    where
        .terms()
        .forEach(
            term -> TableMap.requireColumn(table.schema(), table.map().names().map(term.field())));
    boolean onlyDeletes = flags.contains(Scope.Option.EXTRA_ONLY);
    Scope scope =
        new Scope(
            Definition.of(table.schema()),
            onlyDeletes ? Depth.KEYS : depth,
            table.conditionForTarget(),
            where.isAll() ? null : where.renamed(table.map().names()::map).toString(),
            flags,
            table.owners());
    return new Plan(
        onlyDeletes ? Plan.Kind.DELETES : Plan.Kind.COMPARE,
        scope,
        options.repair() && scope.depth() != Depth.COUNT,
        !onlyDeletes || flags.contains(Scope.Option.UNMATCHED),
        table.settings().maxDifferences(),
        List.of());
  }

  /** An audit that repairs, or else the check that the keys exist. */
  static Plan audit(Origin table, boolean repair, List<String> shares) {
    Depth depth = repair && !table.settings().insertOnly() ? Depth.VERSIONS : Depth.KEYS;
    return new Plan(
        repair ? Plan.Kind.AUDIT : Plan.Kind.CHECK,
        new Scope(Definition.of(table.schema().keyAndVersion()), depth, null, null, Set.of()),
        repair,
        false,
        table.settings().maxDifferences(),
        shares);
  }

  /** For rows that a poll saw leave, or whose record was deleted. */
  static Plan departures(SharedTable table) {
    TableSettings.Deletes deletes = table.settings().deletes();
    Set<Scope.Option> flags = new HashSet<>();
    if (deletes.unmatched()) {
      flags.add(Scope.Option.UNMATCHED);
    } else if (!deletes.areOn()) {
      flags.add(Scope.Option.REFRESH_ONLY);
    }

    Depth depth = table.settings().insertOnly() ? Depth.KEYS : Depth.CONTENT;
    return unsurveyed(table, Plan.Kind.DEPARTURES, depth, flags);
  }

  /** For rows whose record was deleted. */
  static Plan orphans(SharedTable table) {
    return unsurveyed(
        table, Plan.Kind.DELETES, Depth.KEYS, Set.of(Scope.Option.UNMATCHED, Scope.Option.ORPHANS));
  }

  private static Plan unsurveyed(
      SharedTable table, Plan.Kind kind, Depth depth, Set<Scope.Option> flags) {
    List<Scope.Owner> owners = flags.contains(Scope.Option.ORPHANS) ? List.of() : table.owners();
    Scope scope =
        new Scope(
            Definition.of(table.schema()), depth, table.conditionForTarget(), null, flags, owners);
    return new Plan(kind, scope, true, false, table.settings().maxDifferences(), List.of());
  }

  private static void requireEvaluable(Condition condition) {
    for (Term term : condition.terms()) {
      if (term.needsInstance()) {
        throw new RefusedException(
            "the target cannot evaluate " + term + ", which is dot-walked or a script");
      }
    }
  }
}
