package dev.converge.database.mysql.bulk;

import com.mysql.cj.jdbc.JdbcConnection;
import dev.converge.database.dialect.BulkWriter;
import dev.converge.database.dialect.TableInspector;
import dev.converge.database.model.DurationColumns;
import dev.converge.database.model.StoredColumn;
import dev.converge.database.model.StoredTable;
import dev.converge.database.model.TableDescription;
import dev.converge.database.sql.JdbcSession;
import dev.converge.database.sql.RowBatch;
import dev.converge.database.sql.StagedUpdateSql;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Inserts through a {@link Loader}, and updates by loading a temporary table for one joined UPDATE.
 * It falls back to the driver's batches for a few rows, and on servers that forbid these steps.
 */
public final class MySqlBulkWriter implements BulkWriter {
  /**
   * The least {@code max_error_count} for LOAD DATA. With fewer, a skipped row's warning could be
   * lost.
   */
  public static final int WARNINGS = 64;

  /** The session's limit on a table in memory, which leaves room for its index. */
  public static final int MEMORY_BYTES = 64 << 20;

  private static final int MIN_LOAD_ROWS = 16;

  /** Fewer values are parsed sooner than a temporary table is made for them. */
  private static final int MIN_SLOT_VALUES = 1_500;

  @Override
  public boolean keepsKeyOrder() {
    return true;
  }

  @Override
  public long cacheBytes(JdbcSession session) throws SQLException {
    AtomicLong bytes = new AtomicLong();
    session.query(
        "SHOW VARIABLES LIKE 'innodb_buffer_pool_size'", row -> bytes.set(row.getLong(2)));
    return bytes.get();
  }

  /** The key must still be enforced, and a failed insert must leave nothing behind. */
  @Override
  public boolean insertsOptimistically(JdbcSession session, StoredTable table) throws SQLException {
    TableInspector inspector = session.dialect().inspector();
    return inspector.uniques(session, table.stored()).equals(table.description().uniques())
        && inspector.triggers(session, table.stored()).isEmpty()
        && inspector.rollsBack(session, table);
  }

  @Override
  public Optional<SettingsCheck> settingsCheck() {
    return Optional.of(session -> new SlowSettings(session).find());
  }

  @Override
  public long insert(JdbcSession session, RowBatch batch) throws SQLException {
    Optional<Loader> loader =
        canLoad(session, batch) ? insertLoader(session, batch) : Optional.empty();
    if (loader.isEmpty() || !loader.get().prepare()) {
      return BulkWriter.super.insert(session, batch);
    }
    session.dialect().types().requireUnchanged(session, batch);
    return loader
        .get()
        .load(batch.table().sql(), batch.columns().stream().map(StoredColumn::sql).toList());
  }

  private static Optional<Loader> insertLoader(JdbcSession session, RowBatch batch)
      throws SQLException {
    // LOAD DATA stores the rows that it warns of, which only a rollback takes back.
    if (!omitsRequired(batch)
        && LoadData.isAllowed(session)
        && session.dialect().inspector().rollsBack(session, batch.table())) {
      return Optional.of(new LoadData(session, batch, batch.columns()));
    }
    return batch.rows().size() * batch.columns().size() < MIN_SLOT_VALUES
        ? Optional.empty()
        : Optional.of(new SlotLoad(session, batch, batch.columns()));
  }

  @Override
  public long update(JdbcSession session, RowBatch batch) throws SQLException {
    return tryStage(session, batch)
        ? new StagedUpdate(session, batch).updateAtVersionsRead()
        : BulkWriter.super.update(session, batch);
  }

  @Override
  public Optional<BulkWriter> optimisticUpdate(
      JdbcSession session, StoredTable table, List<StoredColumn> columns) throws SQLException {
    return StagedUpdate.supportsOptimistic(table)
            && canLoad(session, columns)
            && new TemporaryTable(session, StagingTable.NAME).isAllowed()
            && (LoadData.isAllowed(session) || SlotLoad.isAllowed(session))
        ? Optional.of(new OptimisticWriter())
        : Optional.empty();
  }

  /**
   * Updates no row if it cannot stage the batch, so that the caller reads the rows and tries again.
   */
  private static final class OptimisticWriter implements BulkWriter {
    @Override
    public long update(JdbcSession session, RowBatch batch) throws SQLException {
      return tryStage(session, batch) ? new StagedUpdate(session, batch).updateOptimistically() : 0;
    }
  }

  private static boolean tryStage(JdbcSession session, RowBatch batch) throws SQLException {
    if (!canLoad(session, batch) || !new StagingTable(session, batch).create()) {
      return false;
    }
    Loader loader =
        LoadData.isAllowed(session)
            ? new LoadData(session, batch, batch.sourceColumns())
            : new SlotLoad(session, batch, batch.sourceColumns());
    if (!loader.prepare()) {
      return false;
    }
    session.dialect().types().requireUnchanged(session, batch);
    loader.load(StagingTable.NAME, List.of(new StagedUpdateSql(batch).names().split(", ", -1)));
    return true;
  }

  /**
   * Whether the batch omits a NOT NULL column with no default. An INSERT would fail, but MySQL's
   * LOAD DATA silently stores 0 or ''.
   */
  private static boolean omitsRequired(RowBatch batch) {
    return batch.table().columns().values().stream()
        .anyMatch(
            column ->
                !column.field().nullable()
                    && column.field().origin() == TableDescription.Origin.WRITER
                    && !batch.columns().contains(column));
  }

  private static boolean canLoad(JdbcSession session, RowBatch batch) throws SQLException {
    return batch.rows().size() >= MIN_LOAD_ROWS
        && !batch.hasRawValue()
        && canLoad(session, batch.sourceColumns());
  }

  private static boolean canLoad(JdbcSession session, List<StoredColumn> columns)
      throws SQLException {
    return columns.stream()
            .noneMatch(
                column ->
                    column.field().type().startsWith("bit") || DurationColumns.holdsSeconds(column))
        && columns.stream().allMatch(column -> column.storage().sql().readBack() == null)
        && session.connection().isWrapperFor(JdbcConnection.class);
  }
}
