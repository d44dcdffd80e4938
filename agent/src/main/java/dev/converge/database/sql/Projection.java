package dev.converge.database.sql;

import dev.converge.database.dialect.TypeMapping;
import dev.converge.database.model.StoredColumn;
import dev.converge.database.model.StoredTable;
import dev.converge.database.model.ValueCodec;
import dev.converge.record.FieldNames;
import dev.converge.record.Row;
import dev.converge.record.RowBuilder;
import dev.converge.record.value.ColumnType;
import dev.converge.record.value.RawValue;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The columns that a query selects, and how its results become rows. */
public final class Projection {
  private static final int FETCH_BYTES = 4 << 20;
  private static final int SHORT_ROWS = 2_000;
  // Later rows may be of any size, so this many of the largest possible must fit in memory.
  private static final int LONG_ROWS = 96;
  private static final int FIRST_LONG_ROWS = 8;
  private static final int SHORT_VALUE = 4_000;
  private static final int SURROGATE_LEAD = 0xED;

  private final List<StoredColumn> columns;
  private final ValueCodec.Reader[] readers;
  private final FieldNames fields;
  private final boolean mayBeLong;
  private final LongColumns longColumns;
  private final Predicate<Row> hasMarker;
  private boolean omitted;
  private int largest;

  public Projection(StoredTable table, FieldNames fields) {
    this(table, fields, LongColumns.NONE);
  }

  /** A projection of these columns, and then of an expression. */
  public Projection(StoredTable table, FieldNames fields, StoredColumn expression) {
    this(
        table,
        Stream.concat(table.columns(fields.names()).stream(), Stream.of(expression)).toList(),
        FieldNames.of(
            Stream.concat(fields.names().stream(), Stream.of(expression.name())).toList()),
        LongColumns.NONE);
  }

  /** A projection that leaves out the long values of these columns. One thread owns it. */
  public Projection(StoredTable table, FieldNames fields, LongColumns longColumns) {
    this(table, table.columns(fields.names()), fields, longColumns);
  }

  private Projection(
      StoredTable table, List<StoredColumn> columns, FieldNames fields, LongColumns longColumns) {
    this.longColumns = longColumns;
    this.hasMarker = longColumns.markerTest(columns);
    this.columns = columns;
    this.readers = StoredColumn.readers(columns);
    this.fields = fields;
    this.mayBeLong =
        columns.stream()
            .filter(
                column -> column.type() == ColumnType.TEXT || column.type() == ColumnType.BINARY)
            .filter(column -> !table.schema().key().contains(column.name()))
            .anyMatch(column -> !TypeMapping.isWithin(column.storage().limits(), SHORT_VALUE));
  }

  /** The start of the query, up to the name of the table. */
  public SqlStatement selectFrom() {
    return new SqlStatement("SELECT " + longColumns.selectList(columns) + " FROM ");
  }

  /** The query for a table's rows that match a filter. */
  public SqlStatement select(StoredTable table, SqlStatement where) {
    return selectFrom().add(table.ownRows() + " WHERE ").add(where);
  }

  /** As {@link #selectFrom}, for rows that are known to have no long value. */
  public SqlStatement selectWholeFrom() {
    String flag = longColumns.hasFlag() ? ", 0" : "";
    return new SqlStatement("SELECT " + LongColumns.NONE.selectList(columns) + flag + " FROM ");
  }

  public LongColumns longColumns() {
    return longColumns;
  }

  /** Whether a row may be of any size, so that few are fetched at once. */
  public boolean mayBeLong() {
    return mayBeLong;
  }

  /** Whether the last row read lacks a long value. */
  public boolean omittedLongValue() {
    return omitted;
  }

  /** How many rows to fetch at once, going by those that it has read. */
  int fetchSize() {
    if (largest == 0) {
      return mayBeLong ? FIRST_LONG_ROWS : SHORT_ROWS;
    }
    return Math.min(1 + FETCH_BYTES / largest, mayBeLong ? LONG_ROWS : SHORT_ROWS);
  }

  /** Says whether the sink wants more. */
  boolean read(ResultSet results, boolean fetches, Predicate<Row> sink) throws SQLException {
    RowBuilder builder = new RowBuilder();
    while (results.next()) {
      ValueCodec.readAll(readers, results, builder);
      Row row = builder.build(fields);
      omitted =
          hasMarker.test(row) || (longColumns.hasFlag() && results.getInt(readers.length + 1) == 1);
      if (ByteSearch.hasAny(row.bytes(), 0xFF, SURROGATE_LEAD)) {
        row = withoutSurrogates(row, builder);
      }
      if (row.weight() > largest) {
        largest = row.weight();
        if (fetches) {
          results.setFetchSize(fetchSize());
        }
      }
      if (!sink.test(row)) {
        return false;
      }
    }
    return true;
  }

  /** Turns into raw values the texts with an unpaired surrogate. */
  private Row withoutSurrogates(Row row, RowBuilder builder) {
    for (int i = 0; i < fields.size(); i++) {
      if (hasSurrogate(row.bytes(), row.start(i), row.length(i))) {
        builder.add(
            RawValue.ofUtf8(
                Arrays.copyOfRange(row.bytes(), row.start(i), row.start(i) + row.length(i))));
      } else {
        builder.add(row, i);
      }
    }
    return builder.build(fields);
  }

  private static boolean hasSurrogate(byte[] bytes, int start, int length) {
    for (int i = start; i < start + length - 1; i++) {
      if (bytes[i] == (byte) SURROGATE_LEAD && (bytes[i + 1] & 0xE0) == 0xA0) {
        return true;
      }
    }
    return false;
  }
}
