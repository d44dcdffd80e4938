package dev.converge.database;

import dev.converge.database.dialect.Bytes;
import dev.converge.database.dialect.SqlTypes;
import dev.converge.database.dialect.StoredColumn;
import dev.converge.database.dialect.StoredTable;
import dev.converge.record.Fields;
import dev.converge.record.InvalidRecordException;
import dev.converge.record.Row;
import dev.converge.record.RowBuilder;
import dev.converge.record.Type;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Checks rows with the same fields against one table. One thread owns it. */
final class Shape {
  /** A value that its column cannot keep exactly. */
  static final class Misfit extends RuntimeException {
    private static final long serialVersionUID = 1;

    final transient StoredColumn column;
    final String value;

    Misfit(StoredColumn column, String value) {
      super(
          "column "
              + column.name()
              + " holds "
              + column.storage().capacity().limit()
              + ", and the value does not fit",
          null,
          false,
          false);
      this.column = column;
      this.value = value;
    }
  }

  private final SqlTypes types;
  private final Fields kept;
  private final StoredColumn[] columns;
  private final int[] positions;
  private final int[] safeBytes;
  private final boolean[] required;
  private final boolean[] parsed;
  private final boolean mapsZero;
  private final boolean dropsFields;
  private final KnownValues suiting = new KnownValues();
  private final RowBuilder builder = new RowBuilder();

  /** Rows of {@code fields} are to be written with only those of {@code kept}. */
  Shape(SqlTypes types, StoredTable table, Fields fields, Fields kept) {
    this.types = types;
    dropsFields = kept.size() < fields.size();
    this.kept = dropsFields ? kept : fields;
    columns = table.columns(kept.names()).toArray(StoredColumn[]::new);
    positions = kept.names().stream().mapToInt(fields::indexOf).toArray();
    safeBytes = new int[columns.length];
    required = new boolean[columns.length];
    parsed = new boolean[columns.length];
    for (int i = 0; i < columns.length; i++) {
      safeBytes[i] = columns[i].storage().capacity().safeBytes();
      required[i] = !columns[i].field().nullable();
      parsed[i] = columns[i].type() != Type.TEXT;
    }
    mapsZero = !"\0".equals(types.asStored("\0"));
  }

  /**
   * The row as it will be stored: the same one, unless a value has to change.
   *
   * @throws InvalidRecordException if a value is not of its column's type
   * @throws Misfit if it is, but is beyond the column's capacity
   */
  Row canonical(Row row) {
    boolean hasZero = mapsZero && Bytes.hasAny(row.bytes(), 0xFF, 0);
    boolean copying = dropsFields;
    builder.clear();
    for (int i = 0; i < columns.length; i++) {
      int at = positions[i];
      boolean unseen =
          row.isNull(at) ? !required[i] : !parsed[i] && !hasZero && row.length(at) <= safeBytes[i];
      if (!unseen && !suiting.has(row, at)) {
        String text = row.get(at);
        String value = checked(i, text);
        if (!Objects.equals(value, text)) {
          for (int before = 0; !copying && before < i; before++) {
            builder.add(row, before);
          }
          copying = true;
          builder.add(value);
          continue;
        }
        suiting.add(row, at);
      }
      if (copying) {
        builder.add(row, at);
      }
    }
    return copying ? builder.build(kept) : row;
  }

  private @Nullable String checked(int index, @Nullable String text) {
    StoredColumn column = columns[index];
    String value =
        parsed[index] || text == null
            ? canonical(column.name(), column.type(), text)
            : types.asStored(text);
    if (value == null) {
      if (required[index]) {
        throw new InvalidRecordException(
            "column " + column.name() + " is NOT NULL, and the record has no value for it");
      }
    } else if (!(parsed[index] && value.length() <= safeBytes[index])
        && !column.storage().capacity().holds(value)) {
      throw new Misfit(column, value);
    }
    return value;
  }

  static @Nullable String canonical(String column, Type type, @Nullable String text) {
    try {
      return type.canonical(text);
    } catch (InvalidRecordException e) {
      throw new InvalidRecordException("column " + column + ": " + e.reason());
    }
  }
}
