package dev.converge.database.read;

import static java.util.Objects.requireNonNull;

import dev.converge.database.dialect.FaultKind;
import dev.converge.database.model.StoredColumn;
import dev.converge.database.model.StoredTable;
import dev.converge.database.sql.JdbcSession;
import dev.converge.database.sql.Projection;
import dev.converge.database.sql.SqlStatement;
import dev.converge.record.FieldNames;
import dev.converge.record.Key;
import dev.converge.record.Row;
import dev.converge.record.value.ColumnType;
import dev.converge.record.value.RawValue;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Reads some of a table's columns in one session. */
public final class RowQuery {
  /** From this many keys in a statement, a cursor saves more round trips than it costs. */
  private static final int KEYS_FOR_CURSOR = 500;

  private final JdbcSession session;
  private final StoredTable table;
  private final Projection projection;

  public RowQuery(JdbcSession session, StoredTable table, FieldNames fields) {
    this(session, table, new Projection(table, fields));
  }

  RowQuery(JdbcSession session, StoredTable table, Projection projection) {
    this.session = session;
    this.table = table;
    this.projection = projection;
  }

  public void scan(SqlStatement where, Consumer<Row> sink) throws SQLException {
    session.rows(select(where), projection, takingAll(sink));
  }

  /** As {@link JdbcSession#scan}. */
  void scanAll(SqlStatement where, Consumer<Row> sink, JdbcSession.Pause pause)
      throws SQLException {
    session.scan(
        session.syntax().scan(session, projection, table, where),
        projection,
        takingAll(sink),
        pause);
  }

  private static Predicate<Row> takingAll(Consumer<Row> sink) {
    return row -> {
      sink.accept(row);
      return true;
    };
  }

  /** Reads up to {@code rows} rows in order, and stops early if the sink returns false. */
  public void readOrdered(
      SqlStatement where, String order, long skip, int rows, Predicate<Row> sink)
      throws SQLException {
    session.rows(ordered(where, order, skip, rows), projection, sink);
  }

  /** The same from the first row, as {@link JdbcSession#scan} reads. */
  void scanOrdered(SqlStatement where, String order, int rows, Predicate<Row> sink)
      throws SQLException {
    session.scan(ordered(where, order, 0, rows), projection, sink, () -> {});
  }

  private SqlStatement ordered(SqlStatement where, String order, long skip, int rows) {
    return session.syntax().page(select(where).add(" ORDER BY " + order), skip, rows);
  }

  /** Reads the rows with exactly these keys, and drops those that only a collation finds equal. */
  public void lookUp(
      List<String> keyNames, Collection<Key> keys, SqlStatement where, BiConsumer<Key, Row> sink)
      throws SQLException {
    lookUp(keyNames, keys, where, false, sink);
  }

  /** The same, which reads many rows by {@link JdbcSession#scan} if it may use a cursor. */
  void lookUp(
      List<String> keyNames,
      Collection<Key> keys,
      SqlStatement where,
      boolean mayUseCursor,
      BiConsumer<Key, Row> sink)
      throws SQLException {
    List<StoredColumn> columns = table.columns(keyNames);
    Set<Key> wanted = new LinkedHashSet<>(keys.size() * 2);
    Set<Key> rawKeys = new LinkedHashSet<>();
    for (Key key : keys) {
      if (!couldHold(columns, key)) {
        continue;
      }
      if (hasRawValue(key)) {
        rawKeys.add(key);
      } else {
        wanted.add(key);
      }
    }
    List<SqlStatement> filters =
        new ArrayList<>(KeyFilters.keys(session.syntax(), columns, List.copyOf(wanted)));
    for (Key key : rawKeys) {
      List<StoredColumn> bound =
          IntStream.range(0, columns.size())
              .mapToObj(i -> columns.get(i).binding(key.parts().get(i)))
              .toList();
      filters.add(KeyFilters.key(bound, key));
    }
    wanted.addAll(rawKeys);
    Consumer<Row> exact =
        row -> {
          Key key = keyOf(row, keyNames);
          if (wanted.contains(key)) {
            sink.accept(key, row);
          }
        };
    for (SqlStatement filter : filters) {
      filter.add(" AND ").add(where);
      if (mayUseCursor && wanted.size() / filters.size() >= KEYS_FOR_CURSOR) {
        session.scan(select(filter), projection, takingAll(exact), () -> {});
      } else {
        scan(filter, exact);
      }
    }
  }

  /** Reads the rows that have exactly these keys, and locks them until the transaction ends. */
  public void lock(List<Key> keys, BiConsumer<Key, Row> sink) throws SQLException {
    Set<Key> wanted = new HashSet<>(keys);
    for (SqlStatement filter : KeyFilters.keys(session.syntax(), table.key(), keys)) {
      session.rows(
          projection.selectFrom().add(session.syntax().locking(table.ownRows(), filter)),
          projection,
          row -> {
            Key key = keyOf(row, table.schema().key());
            if (wanted.contains(key)) {
              sink.accept(key, row);
            }
            return true;
          });
    }
  }

  /** Whether the database fails on these keys alone, without reading a row. */
  boolean cannotParse(List<String> keyNames, List<Key> keys) throws SQLException {
    try {
      lookUp(keyNames, keys, new SqlStatement("1 = 0"), (key, row) -> {});
      return false;
    } catch (SQLException e) {
      session.connection().rollback();
      return session.dialect().classify(e) == FaultKind.RECORD;
    }
  }

  /** The values, none of them NULL, that a row has in these fields. */
  public static Key keyOf(Row row, List<String> names) {
    String[] parts = new String[names.size()];
    Arrays.setAll(parts, i -> requireNonNull(row.get(names.get(i))));
    return Key.of(parts);
  }

  /** Whether the columns could hold this key. */
  public boolean canLookUp(List<String> keyNames, Key key) {
    return couldHold(table.columns(keyNames), key);
  }

  private boolean couldHold(List<StoredColumn> columns, Key key) {
    if (key.parts().size() != columns.size()) {
      return false;
    }
    for (int i = 0; i < columns.size(); i++) {
      String part = key.parts().get(i);
      StoredColumn column = columns.get(i);
      RawValue raw = RawValue.parse(part);
      boolean isText = raw != null && column.type() == ColumnType.TEXT && raw.text() != null;
      if (!(isText || column.storage().keeps(part))
          || !column.canEncode(part)
          || !part.equals(session.dialect().types().asStored(part))) {
        return false;
      }
    }
    return true;
  }

  private static boolean hasRawValue(Key key) {
    for (int i = 0; i < key.parts().size(); i++) {
      if (RawValue.is(key.parts().get(i))) {
        return true;
      }
    }
    return false;
  }

  private SqlStatement select(SqlStatement where) {
    return projection.select(table, where);
  }
}
