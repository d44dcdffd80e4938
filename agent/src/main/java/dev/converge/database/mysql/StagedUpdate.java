package dev.converge.database.mysql;

import dev.converge.database.dialect.Batch;
import dev.converge.database.dialect.Session;
import dev.converge.database.dialect.Sql;
import dev.converge.database.dialect.Staging;
import dev.converge.database.dialect.StoredColumn;
import dev.converge.database.dialect.StoredTable;
import dev.converge.database.dialect.Syntax;
import dev.converge.record.Chunks;
import dev.converge.record.Row;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;

/** Updates a table from a temporary one, into which a batch is loaded. */
record StagedUpdate(Session session, Batch batch) {
  static final String STAGE = "converge_stage";

  // The server buffers the changes to any table but a join's first, and reads its rows twice.
  private static final String TABLE_FIRST =
      "UPDATE %1$s t STRAIGHT_JOIN %2$s s ON %3$s SET %6$s WHERE ";
  private static final String STAGE_FIRST =
      "UPDATE %2$s s STRAIGHT_JOIN %1$s t ON %3$s SET %6$s WHERE ";

  // No grant; not within a transaction under GTIDs; the engine is missing or switched off.
  private static final Set<Integer> NO_STAGE = Set.of(1044, 1142, 1785, 1787, 1286, 1290, 3161);
  private static final String INTEGERS = "(big)?int( unsigned)?";
  private static final int INDEXED_CHARACTERS = 200;

  /** Whether the server can tell this table's keys apart, and order its versions, as Java does. */
  static boolean servesUnread(StoredTable table) {
    return hasPlainKey(table)
        && table.version().stream()
            .allMatch(each -> each.field().type().matches(INTEGERS + "|datetime|timestamp"));
  }

  /** Whether the table has one key column, of a type that the stage can index. */
  private static boolean hasPlainKey(StoredTable table) {
    return table.key().size() == 1
        && table.key().get(0).field().type().matches(INTEGERS + "|varchar");
  }

  /** Makes the stage, if the server allows. MyISAM keeps no undo log, which it does not need. */
  boolean createStage() throws SQLException {
    try {
      session.execute("DROP TEMPORARY TABLE IF EXISTS " + STAGE);
      session.execute(
          "CREATE TEMPORARY TABLE %s %s ENGINE=MyISAM AS SELECT %s FROM %s LIMIT 0"
              .formatted(
                  STAGE,
                  index(),
                  new Staging(batch).aliased(StoredColumn::sql),
                  batch.table().sql()));
      return true;
    } catch (SQLException e) {
      if (NO_STAGE.contains(e.getErrorCode())) {
        return false;
      }
      throw e;
    }
  }

  private String index() {
    if (!hasPlainKey(batch.table())) {
      return "";
    }
    StoredColumn key = batch.table().key().get(0);
    boolean isLong =
        key.field().type().equals("varchar") && key.field().size() > INDEXED_CHARACTERS;
    return "(KEY (c%s%s))"
        .formatted(batch.indexOf(key), isLong ? "(" + INDEXED_CHARACTERS + ")" : "");
  }

  long ofRowsAsFound() throws SQLException {
    Staging staging = new Staging(batch);
    return hasPlainKey(batch.table())
        ? byListedKeys(staging.statement(TABLE_FIRST + "%4$s", STAGE))
        : session.execute(staging.statement(STAGE_FIRST + "%4$s", STAGE));
  }

  /** The key's collation finds a row, but may take "a" for "A". */
  long ofUnreadRows() throws SQLException {
    Staging staging = new Staging(batch);
    StoredColumn key = batch.table().key().get(0);
    return byListedKeys(
        staging.statement(TABLE_FIRST, STAGE)
            + staging.noHigherVersion()
            + " AND CAST(t.%s AS BINARY) = CAST(s.c%s AS BINARY)"
                .formatted(key.sql(), batch.indexOf(key)));
  }

  private long byListedKeys(String update) throws SQLException {
    StoredColumn key = batch.table().key().get(0);
    long updated = 0;
    for (List<Row> some : Chunks.of(batch.rows(), Syntax.LISTED)) {
      Sql sql = new Sql(update + " AND t." + key.sql() + " IN (");
      sql.join(", ", some, row -> sql.value(key.storage(), row.get(key.name())));
      updated += session.update(sql.add(")"));
    }
    return updated;
  }
}
