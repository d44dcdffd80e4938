package dev.converge.database.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.converge.database.model.StoredColumn;
import dev.converge.database.model.StoredTable;
import dev.converge.database.read.KeyFilters;
import dev.converge.database.read.RowQuery;
import dev.converge.database.sql.JdbcSession;
import dev.converge.database.sql.Projection;
import dev.converge.database.sql.RowBatch;
import dev.converge.database.sql.SqlStatement;
import dev.converge.record.Column;
import dev.converge.record.FieldNames;
import dev.converge.record.Key;
import dev.converge.record.Row;
import dev.converge.record.RowBuilder;
import dev.converge.record.TableSchema;
import dev.converge.record.value.ColumnType;
import dev.converge.table.RefusedException;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The {@code converge_} tables in a target. Each has an {@code id} made of hashes, which suits any
 * collation and index limit. An id's first half is its scope, so a scope's rows form one range.
 */
public enum InternalTable {
  CATALOG(
      text("table_name", 255),
      text("kind", 16),
      text("name", 255),
      text("content", Integer.MAX_VALUE)),
  EPOCHS(text("queue", 255), Column.of("epoch", ColumnType.INTEGER), text("writer", 32)),
  TOMBSTONES(text("stamp", 48), Column.of("written", ColumnType.INTEGER)),
  COPIES(text("content", Integer.MAX_VALUE), Column.of("written", ColumnType.INTEGER));

  public static final String ID = "id";
  public static final String WRITTEN = "written";
  private static final String PREFIX = "converge_";

  /** The column that numbers a history's states, on databases that write faster with one. */
  public static final String HISTORY_COUNTER = PREFIX + "state";

  private static final String HISTORY_PREFIX = PREFIX + "history_";
  private static final int HASH_BYTES = 16;
  private static final int ID_LENGTH = 64;

  @SuppressWarnings("ImmutableEnumChecker") // A schema is immutable.
  private final TableSchema schema;

  InternalTable(Column... columns) {
    schema =
        new TableSchema(
            PREFIX + name().toLowerCase(Locale.ROOT),
            List.of(ID),
            null,
            Stream.concat(Stream.of(text(ID, ID_LENGTH)), Stream.of(columns)).toList());
  }

  public static boolean isInternal(String table) {
    return table.regionMatches(true, 0, PREFIX, 0, PREFIX.length());
  }

  /** The name under which the catalogue records a history table, which no message can reach. */
  public static String historyName(List<String> identity) {
    return HISTORY_PREFIX + hash(identity.toArray(String[]::new));
  }

  public static boolean isHistory(String table) {
    return table.startsWith(HISTORY_PREFIX);
  }

  /** Returns the name if a user's table can have it. */
  public static String requireUserTable(String table) {
    if (isInternal(table)) {
      throw new RefusedException(
          "table " + table + ": names that start with " + PREFIX + " are Converge's own");
    }
    return table;
  }

  /** A hash of 32 hexadecimal digits, which is half an id. */
  public static String hash(String... parts) {
    try {
      byte[] digest =
          MessageDigest.getInstance("SHA-256").digest(Key.of(parts).encode().getBytes(UTF_8));
      return HexFormat.of().formatHex(digest, 0, HASH_BYTES);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  public TableSchema schema() {
    return schema;
  }

  public Row row(@Nullable String... values) {
    RowBuilder row = new RowBuilder();
    Arrays.stream(values).forEach(row::add);
    return row.build(schema.fields());
  }

  /** A filter for the rows whose ids start with this hash. */
  public static SqlStatement inScope(StoredTable table, String scope) {
    StoredColumn id = table.column(ID);
    return new SqlStatement(id.sql() + " BETWEEN ")
        .value(id.storage(), scope)
        .add(" AND ")
        .value(id.storage(), scope + "z");
  }

  public static SqlStatement after(StoredTable table, String id) {
    return new SqlStatement(table.column(ID).sql() + " > ").value(table.column(ID).storage(), id);
  }

  public static SqlStatement writtenBefore(StoredTable table, Instant time) {
    StoredColumn written = table.column(WRITTEN);
    return new SqlStatement(written.sql() + " < ")
        .value(written.storage(), Long.toString(time.toEpochMilli()));
  }

  /** The time as the {@link #WRITTEN} column holds it. */
  public static String now(Clock clock) {
    return Long.toString(clock.millis());
  }

  /** A filter for the row with this id. */
  public static SqlStatement withId(StoredTable table, String id) {
    return KeyFilters.key(table.key(), Key.of(id));
  }

  /** The lowest id among some rows, or null if there are none. */
  public static @Nullable String firstId(
      JdbcSession session, StoredTable table, SqlStatement filter) throws SQLException {
    List<Row> first = new ArrayList<>();
    new RowQuery(session, table, FieldNames.of(List.of(ID)))
        .readOrdered(filter, table.column(ID).sql(), 0, 1, first::add);
    return first.isEmpty() ? null : first.get(0).get(ID);
  }

  public static void read(
      JdbcSession session, StoredTable table, SqlStatement where, Consumer<Row> sink)
      throws SQLException {
    new RowQuery(session, table, table.schema().fields()).scan(where, sink);
  }

  /** Reads rows, and locks them until the transaction ends. */
  public static List<Row> lock(JdbcSession session, StoredTable table, SqlStatement where)
      throws SQLException {
    Projection projection = new Projection(table, table.schema().fields());
    List<Row> rows = new ArrayList<>();
    session.rows(
        projection.selectFrom().add(session.syntax().locking(table.sql(), where)),
        projection,
        rows::add);
    return rows;
  }

  /** Stores rows in place of any with the same ids. */
  public static void put(JdbcSession session, StoredTable table, List<Row> rows)
      throws SQLException {
    for (SqlStatement ids :
        KeyFilters.keys(
            session.syntax(), table.key(), rows.stream().map(table.schema()::keyOf).toList())) {
      delete(session, table, ids);
    }
    insert(session, table, rows);
  }

  public static void insert(JdbcSession session, StoredTable table, List<Row> rows)
      throws SQLException {
    if (!rows.isEmpty()) {
      RowBatch batch = RowBatch.of(table, rows.get(0).fields());
      batch.rows().addAll(rows);
      session.dialect().bulkWriter().insert(session, batch);
    }
  }

  public static void delete(JdbcSession session, StoredTable table, SqlStatement where)
      throws SQLException {
    session.update(new SqlStatement("DELETE FROM " + table.sql() + " WHERE ").add(where));
  }

  private static Column text(String name, int length) {
    return new Column(name, ColumnType.TEXT, length, null, null);
  }
}
