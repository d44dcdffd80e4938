package dev.converge.database.hana;

import dev.converge.database.dialect.Connecting;
import dev.converge.database.dialect.Session;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;

/** Sessions on SAP HANA. Its driver verifies the host's name whenever it encrypts. */
final class HanaConnecting implements Connecting {
  @Override
  public Defaults defaults() {
    return new Defaults(
        "com.sap.db.jdbc.Driver", "jdbc:sap://{server}:{port}/?databaseName={database}", 30013);
  }

  @Override
  public Map<String, String> options(Purpose purpose, Map<String, String> chosen) {
    return Map.of(
        "connectTimeout",
        Integer.toString(CONNECT_SECONDS * 1_000),
        // A connection that came back by itself would have lost its transaction.
        "reconnect",
        "false");
  }

  @Override
  public void prepare(Connection connection, Purpose purpose, String mark) throws SQLException {
    if (purpose == Purpose.WRITE) {
      Session.execute(connection, "SET TRANSACTION LOCK WAIT TIMEOUT " + LOCK_SECONDS * 1_000);
    }
  }
}
