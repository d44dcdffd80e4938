package dev.converge.database.sql;

import dev.converge.database.dialect.ConnectionSetup;
import dev.converge.database.dialect.Dialect;
import dev.converge.database.dialect.FaultKind;
import dev.converge.database.dialect.SqlSyntax;
import dev.converge.database.model.StoredColumn;
import dev.converge.database.model.ValueCodec;
import dev.converge.record.FieldNames;
import dev.converge.record.Row;
import dev.converge.record.RowBuilder;
import dev.converge.table.SchemaScope;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A connection, lent to one thread for one transaction.
 *
 * <p>A table's stored name is the one that the scope gives it, so it includes any schema but the
 * home one.
 */
public record JdbcSession(Connection connection, Dialect dialect, SchemaScope scope) {
  /** A session with all its tables in one schema, which is empty if the database has none. */
  public JdbcSession(Connection connection, Dialect dialect, String schema) {
    this(connection, dialect, SchemaScope.of(schema));
  }

  /** Handles the current row of a result. */
  public interface RowHandler {
    void handle(ResultSet row) throws SQLException;
  }

  public SqlSyntax syntax() {
    return dialect.syntax();
  }

  /** The same transaction, with its tables in another schema, if one is given. */
  public JdbcSession in(@Nullable String other) {
    return other == null ? this : new JdbcSession(connection, dialect, other);
  }

  /** The home schema; empty if the database has no schemas. */
  public String schema() {
    return scope.home();
  }

  /** The schemas that are in use, the home one first. */
  public List<String> schemas() throws SQLException {
    List<String> others = scope.all() ? dialect.inspector().userSchemas(this) : scope.others();
    return Stream.concat(Stream.of(schema()), others.stream()).distinct().toList();
  }

  public String schemaOf(String stored) {
    return scope.parts(stored).schema();
  }

  /** A table's name within its schema. */
  public String unqualified(String stored) {
    return scope.parts(stored).table();
  }

  /** A table's name, qualified and quoted. */
  public String qualified(String stored) {
    String schema = schemaOf(stored);
    return (schema.isEmpty() ? "" : syntax().quote(schema) + ".")
        + syntax().quote(unqualified(stored));
  }

  /** Runs a statement that has no values, and gives the number of rows that it matched. */
  public int execute(String sql) throws SQLException {
    return execute(connection, sql);
  }

  public static int execute(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
      return statement.getUpdateCount();
    }
  }

  public int update(SqlStatement sql) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql.toString())) {
      sql.bind(statement);
      return statement.executeUpdate();
    }
  }

  /** Runs a catalogue query, binding each parameter as a string. */
  public void query(String sql, RowHandler handler, String... names) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int i = 0; i < names.length; i++) {
        statement.setString(i + 1, names[i]);
      }
      each(statement.executeQuery(), handler);
    }
  }

  /** The first column of a catalogue query's rows. */
  public List<String> strings(String sql, String... names) throws SQLException {
    List<String> strings = new ArrayList<>();
    query(sql, row -> strings.add(row.getString(1)), names);
    return strings;
  }

  /** The second column of a catalogue query's rows, grouped by the first. */
  public Map<String, List<String>> grouped(String sql, String... names) throws SQLException {
    Map<String, List<String>> groups = new HashMap<>();
    query(
        sql,
        row ->
            groups
                .computeIfAbsent(row.getString(1), first -> new ArrayList<>())
                .add(row.getString(2)),
        names);
    return groups;
  }

  /** Hands over each row of a result, and closes it. */
  public static void each(ResultSet results, RowHandler handler) throws SQLException {
    try (results) {
      while (results.next()) {
        handler.handle(results);
      }
    }
  }

  public long count(String table, SqlStatement where) throws SQLException {
    SqlStatement query =
        new SqlStatement("SELECT " + syntax().count() + " FROM " + table + " WHERE ").add(where);
    try (PreparedStatement statement = connection.prepareStatement(query.toString())) {
      query.bind(statement);
      try (ResultSet results = statement.executeQuery()) {
        results.next();
        return results.getLong(1);
      }
    }
  }

  /** Streams a query that selects these columns, for as long as the sink asks for more. */
  public void rows(SqlStatement query, Projection projection, Predicate<Row> sink)
      throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(query.toString())) {
      query.bind(statement);
      dialect.connectionSetup().enableStreaming(statement, projection.fetchSize());
      try (ResultSet results = statement.executeQuery()) {
        projection.read(results, statement.getFetchSize() > 0, sink);
      }
    }
  }

  /** Work that needs the connection, and so waits for a pause in a scan. */
  public interface Pause {
    void run() throws SQLException;
  }

  /** As {@link #rows}, in few round trips. The sink must not use the connection. */
  public void scan(SqlStatement query, Projection projection, Predicate<Row> sink, Pause pause)
      throws SQLException {
    Optional<ConnectionSetup.Cursor> cursor = dialect.connectionSetup().openCursor(this, query);
    if (cursor.isEmpty()) {
      rows(query, projection, sink);
    } else {
      AtomicBoolean wanted = new AtomicBoolean(true);
      ConnectionSetup.PartHandler parts =
          part -> wanted.set(wanted.get() && projection.read(part, false, sink));
      while (cursor.get().fetch(projection.fetchSize(), parts) && wanted.get()) {
        pause.run();
      }
    }
    pause.run();
  }

  /**
   * Streams a query that selects these short columns, from any tables. The rows' fields are named
   * by position.
   */
  public void values(SqlStatement query, List<StoredColumn> columns, Consumer<Row> sink)
      throws SQLException {
    FieldNames positions =
        FieldNames.of(IntStream.range(0, columns.size()).mapToObj(i -> "c" + i).toList());
    ValueCodec.Reader[] readers = StoredColumn.readers(columns);
    RowBuilder row = new RowBuilder();
    try (PreparedStatement statement = connection.prepareStatement(query.toString())) {
      query.bind(statement);
      dialect.connectionSetup().enableStreaming(statement, SqlSyntax.MAX_IN_LIST);
      each(
          statement.executeQuery(),
          results -> {
            ValueCodec.readAll(readers, results, row);
            sink.accept(row.build(positions));
          });
    }
  }

  /** Rethrows any error but a missing grant, after which it rolls back so as to be usable again. */
  public void recoverFromDenial(SQLException error) throws SQLException {
    if (dialect.classify(error) != FaultKind.DENIED) {
      throw error;
    }
    connection.rollback();
  }
}
