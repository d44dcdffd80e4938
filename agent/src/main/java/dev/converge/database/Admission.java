package dev.converge.database;

import dev.converge.database.dialect.Fault;
import dev.converge.database.dialect.StoredColumn;
import dev.converge.database.dialect.StoredTable;
import dev.converge.record.Column;
import dev.converge.record.Fields;
import dev.converge.record.InvalidRecordException;
import dev.converge.record.Key;
import dev.converge.record.Limits;
import dev.converge.record.Row;
import dev.converge.record.TableSchema;
import dev.converge.table.Change;
import dev.converge.table.RefusedException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Takes one commit's changes to one table, in queue order. It grows the table as they need, and
 * admits or rejects each. A record that is rejected creates nothing.
 */
final class Admission {
  private final Database database;
  private final Evolution evolution;
  private final String name;
  private final Map<Fields, Shape> shapes = new HashMap<>();
  private final Map<Fields, Shape> deleteShapes = new HashMap<>();
  private final Map<Fields, String> refusedShapes = new HashMap<>();
  private final Map<String, String> stuckColumns = new HashMap<>();
  private Optional<StoredTable> table;
  private @Nullable TableSchema foreseen;
  private boolean fresh;
  private boolean admittedAny;

  Admission(Database database, Evolution evolution, String name) {
    this.database = database;
    this.evolution = evolution;
    this.name = OwnTable.requireUsers(Limits.name(name));
    table = evolution.recall(name);
  }

  StoredTable table() {
    return table.orElseThrow();
  }

  /**
   * Checks a change.
   *
   * @throws InvalidRecordException or {@link RefusedException} with the reason to reject it
   */
  Admitted admit(Change change) {
    try {
      return check(change);
    } catch (InvalidRecordException | RefusedException e) {
      // Nothing is rejected on the strength of a description that a DBA may have outdated.
      if (refresh()) {
        return check(change);
      }
      throw e;
    }
  }

  private Admitted check(Change change) {
    if (table.isEmpty()) {
      refresh();
    }
    Shape shape =
        (change.action() == Change.Action.DELETE ? deleteShapes : shapes)
            .get(change.row().fields());
    if (shape == null) {
      shape = shape(change);
    }
    Key key = keyOf(table().schema(), change.row());
    try {
      Row row = shape.canonical(change.row());
      admittedAny = true;
      return new Admitted(change, change.withRow(row), name, key);
    } catch (Shape.Misfit misfit) {
      if (change.action() == Change.Action.DELETE
          && table().schema().key().contains(misfit.column.name())) {
        // No row can have such a key, so there is none to delete.
        return new Admitted(change, change.withRow(table().schema().rowOf(key)), name, key);
      }
      widen(misfit);
      return check(change);
    }
  }

  private Key keyOf(TableSchema schema, Row row) {
    Key key = schema.keyOf(row);
    for (String part : key.parts()) {
      if (!part.equals(database.dialect().types().asStored(part))) {
        throw new InvalidRecordException(
            "the key is empty or holds U+0000, which this database cannot keep");
      }
    }
    return key;
  }

  private Shape shape(Change change) {
    boolean deletes = change.action() == Change.Action.DELETE;
    Fields fields = change.row().fields();
    String refusal = refusedShapes.get(fields);
    if (refusal != null && !deletes) {
      throw new RefusedException(refusal);
    }
    table.ifPresent(existing -> Plan.requireKey(existing, List.of()));
    Fields kept = kept(fields, deletes);
    if (table.isEmpty() || !kept.names().stream().allMatch(this::isReady)) {
      provide(change.row(), kept);
      kept = kept(fields, deletes);
    }
    Shape shape = new Shape(database.dialect().types(), table(), fields, kept);
    (deletes ? deleteShapes : shapes).put(fields, shape);
    return shape;
  }

  private boolean isReady(String field) {
    return table().columns().containsKey(field) && table().claimed().contains(field);
  }

  /** The fields that are written. A delete needs only its key and version. */
  private Fields kept(Fields fields, boolean deletes) {
    TableSchema schema = schema();
    Predicate<String> written =
        field ->
            deletes
                ? field.equals(schema.version()) || (table.isPresent() && isKeyInOtherCase(field))
                : !database.settings().layout().excludedColumns().contains(field)
                    && !table.map(each -> each.generates(field)).orElse(false);
    return Fields.of(
        fields.names().stream()
            .filter(field -> schema.key().contains(field) || written.test(field))
            .toList());
  }

  /** Whether a field may yet turn out to name a key column that a DBA spelled otherwise. */
  private boolean isKeyInOtherCase(String field) {
    return table().schema().key().stream()
        .anyMatch(part -> part.equalsIgnoreCase(field) && !table().claimed().contains(part));
  }

  private TableSchema schema() {
    if (table.isPresent()) {
      return table().schema();
    }
    if (foreseen == null) {
      foreseen = evolution.foresee(fieldsOnly(name, List.of()));
    }
    return foreseen;
  }

  static TableSchema fieldsOnly(String table, List<String> fields) {
    return new TableSchema(
        table, List.of(), null, fields.stream().map(Column::undeclared).toList());
  }

  private void provide(Row row, Fields kept) {
    TableSchema schema = schema();
    if (table.isEmpty() || table().claimed().containsAll(schema.key())) {
      keyOf(schema, row);
    }
    for (String field : kept.names()) {
      Shape.canonical(
          field,
          schema.column(field).orElseGet(() -> Column.undeclared(field)).type(),
          row.get(field));
    }
    try {
      adopt(Optional.of(evolution.provide(fieldsOnly(name, kept.names()), false)));
      fresh = true;
    } catch (RefusedException e) {
      refusedShapes.put(row.fields(), e.reason());
      throw e;
    }
  }

  private void widen(Shape.Misfit misfit) {
    if (refresh()) {
      return;
    }
    StoredColumn column = misfit.column;
    int digits = database.dialect().syntax().bounds().digits();
    Optional<Column> needed =
        Widths.neededFor(column, misfit.value, digits)
            .flatMap(size -> Widths.wider(column, size, digits));
    if (needed.isPresent() && !stuckColumns.containsKey(column.name())) {
      Optional<String> obstacle = evolution.widen(name, needed.get());
      if (adopt(evolution.describe(name))) {
        return;
      }
      stuckColumns.put(column.name(), obstacle.map(text -> "; " + text).orElse(""));
    }
    throw new InvalidRecordException(
        misfit.getMessage() + stuckColumns.getOrDefault(column.name(), ""));
  }

  /** Looks at the table again, once in a commit, and tells whether it has changed. */
  private boolean refresh() {
    if (fresh) {
      return false;
    }
    Optional<StoredTable> now = evolution.describe(name);
    fresh = true;
    return adopt(now);
  }

  private boolean adopt(Optional<StoredTable> now) {
    boolean same = table.isPresent() ? now.isPresent() && now.get().isLike(table()) : now.isEmpty();
    if (same) {
      return false;
    }
    if (admittedAny && !now.map(this::keepsAdmitted).orElse(false)) {
      throw new Failure(Fault.SCHEMA, "the columns of " + name + " keep changing");
    }
    table = now;
    shapes.clear();
    deleteShapes.clear();
    refusedShapes.clear();
    return true;
  }

  /** Whether all that suited the table before suits it now. */
  private boolean keepsAdmitted(StoredTable now) {
    return now.schema().key().equals(table().schema().key())
        && table().claimed().stream()
            .filter(table().columns()::containsKey)
            .allMatch(
                field ->
                    now.columns().containsKey(field)
                        && Widths.covers(now.column(field), table().column(field)));
  }
}
