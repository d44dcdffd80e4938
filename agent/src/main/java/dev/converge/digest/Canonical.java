package dev.converge.digest;

import dev.converge.record.Column;
import dev.converge.record.Row;
import dev.converge.record.RowBuilder;
import dev.converge.record.TableSchema;
import dev.converge.record.Type;
import dev.converge.table.RefusedException;

/**
 * Turns one side's rows into the form that both sides compare: the source's columns, in its order,
 * each value canonical for the source's type. A column that this side lacks is NULL.
 */
public final class Canonical {
  private final TableSchema compared;
  private final TableSchema read;
  private final boolean emptyIsNull;
  private final boolean[] retyped;
  private final boolean asRead;

  /**
   * The form for one side.
   *
   * @param stored the table as this side holds it
   * @throws RefusedException if it lacks a key column
   */
  public Canonical(TableSchema compared, TableSchema stored, boolean emptyIsNull) {
    for (String column : compared.key()) {
      if (!stored.fields().contains(column)) {
        throw new RefusedException("table " + stored.table() + " lacks the key column " + column);
      }
    }
    this.compared = compared;
    this.read = compared.keeping(stored.fields()::contains);
    this.emptyIsNull = emptyIsNull;
    this.retyped = new boolean[compared.columns().size()];
    boolean same = true;
    for (int i = 0; i < retyped.length; i++) {
      Column column = compared.columns().get(i);
      retyped[i] = column.type() != Type.TEXT && column.type() != stored.typeOf(column.name());
      same &= !retyped[i];
    }
    this.asRead = same;
  }

  public TableSchema compared() {
    return compared;
  }

  /** The columns to read. */
  public TableSchema read() {
    return read;
  }

  public Row of(Row stored) {
    Row row = stored.project(compared.fields());
    if (!asRead) {
      RowBuilder values = new RowBuilder();
      for (int i = 0; i < retyped.length; i++) {
        if (retyped[i]) {
          values.add(compared.columns().get(i).type().canonicalIfValid(row.get(i)));
        } else {
          values.add(row, i);
        }
      }
      row = values.build(compared.fields());
    }
    return emptyIsNull ? row.withEmptyAsNull() : row;
  }
}
