package dev.converge.database.dialect;

import dev.converge.database.model.StoredColumn;
import dev.converge.database.model.StoredTable;
import dev.converge.database.sql.JdbcSession;
import dev.converge.database.sql.RoundTripCheck;
import dev.converge.database.sql.RowBatch;
import dev.converge.database.sql.RowByRowWriter;
import dev.converge.database.sql.RowStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** A database's fastest way to write many rows. The defaults are the driver's batches. */
public interface BulkWriter {
  /** Whether the database stores a table's rows in key order, so that sorted writes are faster. */
  default boolean keepsKeyOrder() {
    return false;
  }

  /** The size of the server's cache of pages, or 0 if it is unknown. */
  default long cacheBytes(JdbcSession session) throws SQLException {
    return 0;
  }

  /** Finds the server's settings that at least halve the speed of writes. */
  interface SettingsCheck {
    /** A sentence for each, with its remedy. */
    List<String> slowSettings(JdbcSession session) throws SQLException;
  }

  default Optional<SettingsCheck> settingsCheck() {
    return Optional.empty();
  }

  /** Inserts the rows, and returns how many were inserted. */
  default long insert(JdbcSession session, RowBatch batch) throws SQLException {
    RoundTripCheck.require(session, batch);
    long rows = 0;
    for (RowBatch part : batch.byBinding()) {
      rows += RowByRowWriter.insert(session, part);
    }
    return rows;
  }

  /**
   * Whether a long run of new rows is best inserted without looking for them first. An insert must
   * then fail if a key has a row.
   */
  default boolean insertsOptimistically(JdbcSession session, StoredTable table)
      throws SQLException {
    return false;
  }

  /**
   * Whether a delete checks the version that was read, which takes a statement for each version.
   */
  default boolean deletesByVersion() {
    return true;
  }

  /** These batches of new rows of one table, joined into fewer if that is faster. */
  default List<RowBatch> joinInserts(List<RowBatch> batches) {
    return batches;
  }

  /** The index in its batch of the row that an insert failed at, if the error says. Only a hint. */
  default OptionalInt rowAtFault(SQLException error) {
    return OptionalInt.empty();
  }

  /** Updates each row that still has the version that was read, and returns how many did. */
  default long update(JdbcSession session, RowBatch batch) throws SQLException {
    RoundTripCheck.require(session, batch);
    long rows = 0;
    for (RowBatch part : batch.byBinding()) {
      rows += RowByRowWriter.update(session, part);
    }
    return rows;
  }

  /**
   * A writer that updates these columns without reading the rows first, if the database has one. It
   * updates each row that has exactly the record's key and no higher version.
   */
  default Optional<BulkWriter> optimisticUpdate(
      JdbcSession session, StoredTable table, List<StoredColumn> columns) throws SQLException {
    return Optional.empty();
  }

  /** Like {@link #update}, for several batches of one table that set different columns. */
  default long updateAll(JdbcSession session, List<RowBatch> batches) throws SQLException {
    long rows = 0;
    for (RowBatch batch : batches) {
      rows += batch.assigned().isEmpty() ? batch.rows().size() : update(session, batch);
    }
    return rows;
  }

  /** Whether the driver reports a correct row count for each statement in a batch on this table. */
  default boolean countsBatch(JdbcSession session, StoredTable table, RowStatement.Kind kind)
      throws SQLException {
    return true;
  }
}
