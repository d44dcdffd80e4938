package dev.converge.database.dialect;

import dev.converge.database.sql.JdbcSession;
import dev.converge.database.sql.SqlStatement;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** How to connect to one vendor's database, and to set up its sessions. */
public interface ConnectionSetup {
  /** How long a writer waits for a lock before it reports an outage. */
  int LOCK_SECONDS = 20;

  int CONNECT_SECONDS = 10;

  /**
   * The socket timeout while a connection is set up. Each transaction then sets its own, unless the
   * user has configured one.
   */
  int SETUP_SECONDS = CONNECT_SECONDS + 1;

  /**
   * The built-in section of {@code databases.xml}.
   *
   * @param url a template with {@code {server}}, {@code {port}} and {@code {database}}
   */
  record Defaults(String driver, String url, int port) {}

  /** What a connection is for. */
  enum Purpose {
    READ,
    WRITE,
    /** Used by other code, such as the ledger, which makes its own settings. */
    GENERAL
  }

  Defaults defaults();

  /** The driver's jar, as a message names it when it is missing. */
  default String driverJar() {
    return "its jar";
  }

  /** Opens a connection through the driver. */
  default Connection open(String url, Purpose purpose, Opener driver) throws SQLException {
    return driver.open(url);
  }

  /** False if each transaction has its own connection, as an open one shuts other programs out. */
  default boolean poolsConnections() {
    return true;
  }

  /** Lets go of whatever {@link #open} still holds of a database that has no connection. */
  default void release(String url) {}

  /** Fails if an error has ended the transaction, for a driver that can keep silent about one. */
  default void requireIntact(Connection connection) throws SQLException {}

  /** What to change so that the driver verifies the server's certificate; empty if it does. */
  default Optional<String> verificationRemedy(UrlOptions options) {
    return Optional.empty();
  }

  /** Whether to leave the port out of the URL when the settings give none. */
  default boolean omitsDefaultPort() {
    return false;
  }

  /**
   * The driver's options.
   *
   * @param chosen the user's options, from the URL and the settings, by name in lower case
   */
  Map<String, String> options(Purpose purpose, Map<String, String> chosen);

  /**
   * The driver's options that would change what is read or stored, in lower case. The user's values
   * for them are dropped.
   */
  default Set<String> reservedOptions(Purpose purpose) {
    return Set.of();
  }

  /**
   * Overrides any server, database or account setting that could truncate a result, alter a value
   * or turn a constraint off. Runs first on every new connection, whatever its purpose.
   */
  default void pinSettings(Connection connection) throws SQLException {}

  /**
   * The URL with any TLS option that skips verifying the server replaced by one that verifies it.
   */
  default String withVerifiedTls(String url) {
    return url;
  }

  /**
   * Sets up a new connection for reading or writing.
   *
   * @param tag identifies a writer's sessions to {@link #endSessions}
   */
  void prepare(Connection connection, Purpose purpose, String tag) throws SQLException;

  /** Pins and prepares a new connection, and gives the one to use in its place. */
  default Connection setUp(Connection connection, Purpose purpose, String tag) throws SQLException {
    pinSettings(connection);
    if (purpose != Purpose.GENERAL) {
      prepare(connection, purpose, tag);
    }
    return connection;
  }

  /** Closes a connection on which another thread is blocked, without blocking. */
  default void abort(Connection connection) throws SQLException {
    connection.abort(Runnable::run);
  }

  /** SQL that makes a text compare by its exact characters, whatever its collation. */
  default String exactText(String expression) {
    return expression;
  }

  /** Whether only one transaction can write at a time. */
  default boolean hasOneWriter() {
    return false;
  }

  /** Starts a transaction that will write. */
  default void begin(JdbcSession session) throws SQLException {}

  /** Ends the writing sessions that have this tag, if the database lets the account do so. */
  default void endSessions(JdbcSession session, String tag) throws SQLException {}

  /** Whether the database is known not to exist, without asking the driver. */
  default boolean isAbsent(String url) {
    return false;
  }

  /** Opens other connections with the same login. */
  interface Opener {
    Connection open(String url) throws SQLException;
  }

  /** The error of a failed login, or a more exact one if another connection can tell the cause. */
  default SQLException diagnose(SQLException error, String url, Opener opener) {
    return error;
  }

  /** Creates the database that a URL names, after a {@link FaultKind#NO_DATABASE}. */
  default void createDatabase(String url, Opener opener) throws SQLException {}

  /** Whether the driver buffers all the rows of a fetch in memory, long values included. */
  default boolean fetchesWholeRows() {
    return false;
  }

  /** Makes a query stream its result, with this many rows in the first fetch. */
  default void enableStreaming(Statement statement, int rows) throws SQLException {
    statement.setFetchSize(rows);
  }

  /** A query's result, of which one round trip brings many parts. It ends with its transaction. */
  interface Cursor {
    /**
     * Hands over the next parts one by one, and returns whether more may follow. No other query can
     * run until it returns.
     */
    boolean fetch(int rowsPerPart, PartHandler parts) throws SQLException;
  }

  /** Reads all the rows of one part of a result. */
  interface PartHandler {
    void handle(ResultSet part) throws SQLException;
  }

  /**
   * For a driver that would otherwise wait a round trip for each fetch. A transaction has one at
   * most.
   */
  default Optional<Cursor> openCursor(JdbcSession session, SqlStatement query) throws SQLException {
    return Optional.empty();
  }
}
