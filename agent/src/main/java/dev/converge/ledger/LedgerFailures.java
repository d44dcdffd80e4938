package dev.converge.ledger;

import dev.converge.status.OutageException;
import java.sql.SQLException;
import org.jdbi.v3.core.JdbiException;
import org.sqlite.NativeLibraryNotFoundException;

/** Tells the ledger's errors that are worth waiting out from those that are not. */
final class LedgerFailures {
  private LedgerFailures() {}

  /** Unwraps the driver's error, as Jdbi's own message can quote the bound values. */
  static RuntimeException of(JdbiException error) {
    return error.getCause() instanceof SQLException cause ? of(cause) : error;
  }

  /**
   * An outage, unless a value is at fault, such as a key too long to index: no retry helps that.
   */
  static RuntimeException of(SQLException error) {
    return String.valueOf(error.getSQLState()).matches("(22|54)...")
        ? new IllegalArgumentException(
            "the ledger cannot hold a value: SQLSTATE " + error.getSQLState())
        : outage(error);
  }

  static OutageException outage(Exception error) {
    if (error.getCause() instanceof NativeLibraryNotFoundException) {
      return new OutageException(
          "ledger: SQLite's library cannot be unpacked and run in the temporary directory",
          "name one that is writable and not mounted noexec, by -Dorg.sqlite.tmpdir in JAVA_OPTS",
          error);
    }
    String reason = String.valueOf(error.getMessage()).lines().findFirst().orElse("");
    return new OutageException("ledger: " + reason, null, error);
  }
}
