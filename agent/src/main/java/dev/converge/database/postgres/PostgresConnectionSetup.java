package dev.converge.database.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.converge.database.dialect.ConnectionSetup;
import dev.converge.database.dialect.UrlOptions;
import dev.converge.database.postgres.bulk.PipelinedCursor;
import dev.converge.database.sql.JdbcSession;
import dev.converge.database.sql.SqlStatement;
import java.net.URLDecoder;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.postgresql.core.BaseConnection;

/** Sessions on PostgreSQL. */
final class PostgresConnectionSetup implements ConnectionSetup {
  private static final String NO_PRIVILEGE = "42501";
  private static final Pattern DATABASE =
      Pattern.compile("(jdbc:postgresql:(?://[^/]*/)?)([^?]*)(.*)");

  @Override
  public Defaults defaults() {
    return new Defaults(
        "org.postgresql.Driver", "jdbc:postgresql://{server}:{port}/{database}", 5432);
  }

  @Override
  public Optional<String> verificationRemedy(UrlOptions options) {
    boolean verified =
        (options.is("sslmode", "verify-full")
                || (options.values("sslmode").isEmpty() && options.is("ssl", "true|")))
            && options.values("sslfactory").stream()
                .noneMatch(name -> name.contains("NonValidating"));
    return verified ? Optional.empty() : Optional.of("put sslmode=verify-full in database_parms");
  }

  @Override
  public Map<String, String> options(Purpose purpose, Map<String, String> chosen) {
    Map<String, String> options = new HashMap<>();
    options.put("ApplicationName", "converge");
    options.put("connectTimeout", Integer.toString(CONNECT_SECONDS));
    options.put("loginTimeout", Integer.toString(CONNECT_SECONDS));
    options.put("tcpKeepAlive", "true");
    options.put("logServerErrorDetail", "false");
    options.put("socketTimeout", Integer.toString(purpose == Purpose.GENERAL ? 60 : SETUP_SECONDS));
    if (purpose != Purpose.GENERAL) {
      // Results come as text, most of which is already canonical. Queries are not prepared on the
      // server, so none keeps a plan that was made while its table was small.
      options.put("binaryTransfer", "false");
      options.put("prepareThreshold", "0");
      options.put("maxSendBufferSize", Integer.toString(128 << 10));
      // Limits how many plans of updates the server keeps for each session.
      options.put("preparedStatementCacheQueries", "64");
    }
    if ("verify-full".equals(chosen.get("sslmode")) && !chosen.containsKey("sslrootcert")) {
      options.put("sslfactory", "org.postgresql.ssl.DefaultJavaSSLFactory");
    }
    return options;
  }

  /** The driver's {@code require} encrypts, but does not verify the server. */
  @Override
  public String withVerifiedTls(String url) {
    return url.replaceAll("(?i)\\bsslmode=require\\b", "sslmode=verify-full");
  }

  @Override
  public Set<String> reservedOptions(Purpose purpose) {
    return purpose == Purpose.GENERAL
        ? Set.of()
        : Set.of(
            "binarytransfer",
            "binarytransferenable",
            "preparethreshold",
            "allowencodingchanges",
            "rewritebatchedinserts");
  }

  @Override
  public void pinSettings(Connection connection) throws SQLException {
    JdbcSession.execute(
        connection,
        """
        SET client_encoding = 'UTF8'; SET DateStyle = 'ISO, MDY'; SET bytea_output = hex;
        SET lc_monetary = 'C'; SET lc_numeric = 'C'; SET lc_time = 'C';
        SET xmlbinary = base64; SET xmloption = content; SET quote_all_identifiers = off;
        SET array_nulls = on; SET transform_null_equals = off; SET standard_conforming_strings = on;
        SET row_security = on; SET gin_fuzzy_search_limit = 0""");
    SearchPath.putBuiltInsFirst(connection);
  }

  @Override
  public Connection setUp(Connection connection, Purpose purpose, String tag) throws SQLException {
    if (!PoolerConnection.hasPooler(connection)) {
      return ConnectionSetup.super.setUp(connection, purpose, tag);
    }
    BaseConnection physical = connection.unwrap(BaseConnection.class);
    physical.setPrepareThreshold(0);
    if (purpose == Purpose.GENERAL) {
      // Auto-commit leaves no transaction for settings. PgBouncer tracks this one for each client.
      JdbcSession.execute(connection, "SET standard_conforming_strings = on");
      return connection;
    }
    return PoolerConnection.of(
        physical, () -> ConnectionSetup.super.setUp(connection, purpose, tag));
  }

  @Override
  public String exactText(String expression) {
    return expression + " COLLATE \"C\"";
  }

  @Override
  public void prepare(Connection connection, Purpose purpose, String tag) throws SQLException {
    JdbcSession.execute(
        connection,
        "SET TIME ZONE 'UTC'; SET extra_float_digits = 3; SET jit = off; SET IntervalStyle = postgres;"
            + " SET default_transaction_isolation = 'read committed'; SET cursor_tuple_fraction = 1");
    if (purpose == Purpose.WRITE) {
      // An update's plan is kept while its table grows, so it must go through the key's index.
      JdbcSession.execute(
          connection,
          "SET application_name = '%s'; SET lock_timeout = '%ss'; SET client_min_messages = error;"
                  .formatted(name(tag), LOCK_SECONDS)
              + " SET enable_hashjoin = off; SET enable_mergejoin = off; SET enable_seqscan = off; SET plan_cache_mode = force_generic_plan");
      enforceConstraints(connection);
      // Room for a batch's rows, which would otherwise be unnested into a temporary file.
      JdbcSession.execute(connection, "SET work_mem = '32MB'");
    }
  }

  /** In the role of a replica, a session checks no foreign key and fires no trigger. */
  private static void enforceConstraints(Connection connection) throws SQLException {
    try {
      JdbcSession.execute(
          connection,
          "SELECT set_config('session_replication_role', 'origin', false)"
              + " WHERE current_setting('session_replication_role') = 'replica'");
    } catch (SQLException e) {
      // Without the privilege, a superuser chose the replica role for this account, so it stays.
      if (!NO_PRIVILEGE.equals(e.getSQLState())) {
        throw e;
      }
    }
  }

  @Override
  public void endSessions(JdbcSession session, String tag) throws SQLException {
    session.strings(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = ? AND state <> 'idle' AND pid <> pg_backend_pid()",
        name(tag));
  }

  @Override
  public boolean fetchesWholeRows() {
    return true;
  }

  @Override
  public Optional<Cursor> openCursor(JdbcSession session, SqlStatement query) throws SQLException {
    return Optional.of(PipelinedCursor.open(session, query));
  }

  @Override
  public void createDatabase(String url, Opener opener) throws SQLException {
    Matcher parts = DATABASE.matcher(url);
    if (parts.matches()) {
      try (Connection connection = opener.open(parts.group(1) + "postgres" + parts.group(3))) {
        String name = new PostgresDialect().quote(URLDecoder.decode(parts.group(2), UTF_8));
        JdbcSession.execute(
            connection, "CREATE DATABASE " + name + " TEMPLATE template0 ENCODING 'UTF8'");
      }
    }
  }

  private static String name(String tag) {
    return "converge " + tag;
  }
}
