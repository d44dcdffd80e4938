package dev.converge.ledger;

import com.zaxxer.hikari.HikariDataSource;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Clock;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.Handles;
import org.jdbi.v3.core.Jdbi;
import org.jdbi.v3.core.JdbiException;
import org.jdbi.v3.core.statement.SqlStatements;
import org.jdbi.v3.core.statement.StatementExceptions;
import org.jdbi.v3.core.statement.TemplateEngine;
import org.jspecify.annotations.Nullable;
import org.sqlite.SQLiteDataSource;

/**
 * The ledger's database. Any thread may use it, and so may several processes. A database error is
 * thrown as an {@link OutageException}, unless a value is at fault.
 */
public final class Ledger implements AutoCloseable {
  private final HikariDataSource pool;
  private final @Nullable Path file;
  private final Clock clock;
  // SQLite polls for its own lock with sleeps; this one passes straight to the next writer.
  private final Lock writeLock = new ReentrantLock(true);
  private volatile @Nullable Jdbi jdbi;

  private Ledger(HikariDataSource pool, @Nullable Path file, Clock clock) {
    this.pool = pool;
    this.file = file;
    this.clock = clock;
  }

  /** The SQLite ledger in a data directory. Nothing is opened before its first use. */
  public static Ledger inDirectory(Path directory, Clock clock) {
    Path file = fileIn(directory);
    // Given a URL, the pool would load every driver, which delays each command.
    SQLiteDataSource sqlite = new SQLiteDataSource();
    sqlite.setUrl("jdbc:sqlite:" + file.toUri());
    sqlite.setJournalMode("WAL");
    sqlite.setSynchronous("FULL");
    sqlite.setTransactionMode("IMMEDIATE");
    sqlite.setBusyTimeout(30_000);
    // Reducing one ack can change more pages than SQLite's default cache or checkpoint interval.
    sqlite.setCacheSize(-16_000);
    HikariDataSource pool = new HikariDataSource();
    pool.setPoolName("ledger");
    pool.setDataSource(sqlite);
    pool.setMinimumIdle(1);
    pool.setMaximumPoolSize(4);
    pool.setConnectionInitSql("PRAGMA wal_autocheckpoint = 16000");
    return new Ledger(pool, file, clock);
  }

  /** Where a data directory has its SQLite ledger. */
  public static Path fileIn(Path directory) {
    return directory.resolve("ledger.db");
  }

  /** The ledger in a PostgreSQL database. */
  public static Ledger inDatabase(HikariDataSource pool, Clock clock) {
    // An agent that freezes inside a transaction would hold its locks against its successor.
    pool.setConnectionInitSql("SET idle_in_transaction_session_timeout = '8s'");
    return new Ledger(pool, null, clock);
  }

  public <T> T read(Function<LedgerSession, T> reading) {
    return inSession(reading, true);
  }

  /** Does all of a piece of work durably, or none of it. */
  public <T> T transact(Function<LedgerSession, T> work) {
    writeLock.lock();
    try {
      return inSession(work, false);
    } finally {
      writeLock.unlock();
    }
  }

  public void write(Consumer<LedgerSession> work) {
    transact(
        stores -> {
          work.accept(stores);
          return true;
        });
  }

  private <T> T inSession(Function<LedgerSession, T> work, boolean autoCommit) {
    try (Handle handle = jdbi().open()) {
      LedgerSession stores = new LedgerSession(handle, clock);
      return autoCommit
          ? work.apply(stores)
          : inTransaction(handle.getConnection(), () -> work.apply(stores));
    } catch (SQLException e) {
      throw LedgerFailures.of(e);
    } catch (JdbiException e) {
      throw LedgerFailures.of(e);
    }
  }

  private <T> T inTransaction(Connection connection, Supplier<T> work) throws SQLException {
    boolean committed = false;
    try {
      connection.setAutoCommit(false);
      T result = work.get();
      // This commits. SQLite's commit(), which Jdbi's transactions call, would also begin another
      // transaction, and could fail waiting for the lock when the work is already committed.
      connection.setAutoCommit(true);
      committed = true;
      return result;
    } finally {
      // Ending the connection rolls back. It is not reused: after a fault, SQLite's driver may
      // believe in a transaction that is gone, and commit each statement of the next by itself.
      if (!committed) {
        pool.evictConnection(connection);
      }
    }
  }

  private Jdbi jdbi() throws SQLException {
    Jdbi ready = jdbi;
    return ready == null ? migrate() : ready;
  }

  private synchronized Jdbi migrate() throws SQLException {
    Jdbi ready = jdbi;
    if (ready == null) {
      if (LedgerMigrations.apply(pool, file)) {
        // SQLite checks some statements against the tables as their connection last read them.
        pool.getHikariPoolMXBean().softEvictConnections();
      }
      ready = Jdbi.create(pool).registerArgument(new LedgerArguments());
      ready.getConfig(Handles.class).setForceEndTransactions(false);
      ready.getConfig(SqlStatements.class).setTemplateEngine(TemplateEngine.NOP);
      ready
          .getConfig(StatementExceptions.class)
          .setMessageRendering(StatementExceptions.MessageRendering.NONE);
      jdbi = ready;
    }
    return ready;
  }

  @Override
  public void close() {
    pool.close();
  }
}
