package dev.converge.subscribe;

import dev.converge.digest.Canonical;
import dev.converge.message.Depth;
import dev.converge.message.Entry;
import dev.converge.message.Scope;
import dev.converge.record.Row;
import dev.converge.record.TableSchema;
import dev.converge.record.Type;
import dev.converge.table.Target;
import org.jspecify.annotations.Nullable;

/**
 * How a compare's keys and versions are held against a table's.
 *
 * @param source the table as the compare's sender has it
 * @param identity the key and version that the compare speaks of, in the types that they have here
 */
record Terms(TableSchema stored, TableSchema source, TableSchema identity, Canonical canonical) {
  static Terms of(Target target, String table, @Nullable Scope scope, TableSchema stored) {
    TableSchema source =
        scope == null
            ? stored
            : scope.schema().schemaOf(table).keeping(name -> !target.leavesOut(table, name));
    TableSchema compared =
        scope != null && scope.depth() == Depth.CONTENT ? source : source.keyAndVersion();
    Canonical canonical = new Canonical(compared, stored, false);
    TableSchema identity = stored.identifiedBy(source.key(), source.version()).keyAndVersion();
    return new Terms(stored, source, identity, canonical);
  }

  Type versionType() {
    return source.typeOf(source.version());
  }

  @Nullable String versionOf(Entry listed) {
    return versionType().canonicalIfValid(listed.version());
  }

  /** The version of a row in its {@link #canonical} form. */
  @Nullable String versionOf(Row row) {
    return canonical.compared().versionOf(row);
  }
}
