package dev.converge.database.postgres;

import dev.converge.database.dialect.Batch;
import dev.converge.database.dialect.Session;
import dev.converge.database.dialect.StoredColumn;
import dev.converge.record.Fields;
import dev.converge.record.Row;
import dev.converge.record.RowBuilder;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.postgresql.PGStatement;
import org.postgresql.core.BaseConnection;

/**
 * A batch as the source of an update: one binary array for each column, unnested side by side. The
 * server writes no staging table, and plans a shape only once.
 */
record Unnest(Session session, Batch batch) {
  /** The subquery, whose columns are named as in {@link Staging}. */
  String sql() throws SQLException {
    StringJoiner select = new StringJoiner(", ", "(SELECT ", ")");
    List<StoredColumn> columns = batch.sourceColumns();
    for (int i = 0; i < columns.size(); i++) {
      select.add("unnest(?)" + cast(columns.get(i)) + " AS c" + i);
    }
    return select.toString();
  }

  /**
   * The test that joins the table {@code t} to this source {@code s}. Given a plain equality, the
   * planner may walk the whole index of a table that it believes small, and the plan is kept while
   * the table grows. This form leaves it only look-ups.
   */
  String sameKey() {
    List<String> names = batch.columns().stream().map(StoredColumn::name).toList();
    return batch.table().key().stream()
        .map(key -> "t.%s = ANY(ARRAY[s.c%s])".formatted(key.sql(), names.indexOf(key.name())))
        .collect(Collectors.joining(" AND "));
  }

  /** Runs a statement that holds {@link #sql}, and gives the number of rows that it matched. */
  long feed(String sql) throws SQLException {
    BaseConnection connection = session.connection().unwrap(BaseConnection.class);
    List<StoredColumn> columns = batch.sourceColumns();
    List<WireArray> arrays = new ArrayList<>(WireArray.of(batch.columns(), batch.rows()));
    batch.table().version().ifPresent(version -> arrays.addAll(found(version)));
    try (PreparedStatement statement = session.connection().prepareStatement(sql)) {
      statement.unwrap(PGStatement.class).setPrepareThreshold(1);
      for (int i = 0; i < columns.size(); i++) {
        String type = isEnum(columns.get(i)) ? "text" : columns.get(i).field().type();
        statement.setArray(i + 1, arrays.get(i).as(type, connection));
      }
      return statement.executeLargeUpdate();
    }
  }

  private List<WireArray> found(StoredColumn version) {
    Fields fields = Fields.of(List.of(version.name()));
    RowBuilder builder = new RowBuilder();
    List<Row> rows = new ArrayList<>();
    for (String found : batch.versions()) {
      builder.add(found);
      rows.add(builder.build(fields));
    }
    return WireArray.of(List.of(version), rows);
  }

  /** An enum travels as text, which is never assigned to one unasked. */
  private String cast(StoredColumn column) throws SQLException {
    return isEnum(column)
        ? session
            .strings(
                "SELECT '::' || atttypid::regtype FROM pg_attribute WHERE attrelid = ?::regclass AND attname = ?",
                batch.table().sql(),
                column.field().name())
            .get(0)
        : "";
  }

  private static boolean isEnum(StoredColumn column) {
    return column.field().type().equals("enum");
  }
}
