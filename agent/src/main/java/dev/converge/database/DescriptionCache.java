package dev.converge.database;

import dev.converge.database.connection.TransactionRunner;
import dev.converge.database.dialect.FaultKind;
import dev.converge.database.dialect.TableInspector;
import dev.converge.database.model.StoredTable;
import dev.converge.database.model.TableDescription;
import dev.converge.database.schema.ColumnSignature;
import dev.converge.database.schema.SchemaReader;
import dev.converge.database.sql.JdbcSession;
import dev.converge.database.state.InternalTable;
import dev.converge.table.RefusedException;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** The descriptions of the tables that a reader has met. Any thread may use it. */
final class DescriptionCache {
  /** Finds a table by the name that its reader uses. */
  interface Finder {
    Optional<StoredTable> find(SchemaReader schemaReader, String name) throws SQLException;
  }

  private final TransactionRunner database;
  private final Finder finder;

  /** Empty for a table that was found not to exist. */
  private final Map<String, Optional<StoredTable>> tables = new ConcurrentHashMap<>();

  DescriptionCache(TransactionRunner database, Finder finder) {
    this.database = database;
    this.finder = finder;
  }

  /** Whether it knows the table, or that there is none. */
  boolean knows(String name) {
    return tables.containsKey(name);
  }

  Optional<StoredTable> get(String name) {
    return tables.getOrDefault(name, Optional.empty());
  }

  void put(String name, Optional<StoredTable> table) {
    tables.put(name, table);
  }

  void forget(String name) {
    tables.remove(name);
  }

  /** Reads a description from the database, and keeps it if the table exists. */
  Optional<StoredTable> read(JdbcSession session, String name) throws SQLException {
    SchemaReader schemaReader = SchemaReader.forReading(database, session);
    Optional<StoredTable> table = finder.find(schemaReader, InternalTable.requireUserTable(name));
    if (table.isPresent()) {
      put(name, table);
      return table;
    }
    try {
      // Some databases list no table that the account may not read; only a query tells.
      ColumnSignature.of(session, session.qualified(schemaReader.tableNamesFor(name).stored(name)));
    } catch (SQLException e) {
      if (session.dialect().classify(e) == FaultKind.DENIED) {
        throw e;
      }
    }
    return table;
  }

  /** The description as the table is now, which is read again only if the table has changed. */
  StoredTable current(JdbcSession session, String name) throws SQLException {
    StoredTable table = get(name).orElse(null);
    if (table != null && isUnchanged(session, table)) {
      return table;
    }
    return read(session, name)
        .orElseThrow(() -> new RefusedException("table " + name + " does not exist"));
  }

  /** Reads the signature first, as its lock keeps row security from changing during the read. */
  private static boolean isUnchanged(JdbcSession session, StoredTable table) throws SQLException {
    TableInspector inspector = session.dialect().inspector();
    TableDescription was = table.description();
    String signature =
        was.hidden().any()
            ? ColumnSignature.of(session, table.sql(), was.fields())
            : ColumnSignature.of(session, table.sql());
    return signature.equals(table.columnSignature())
        && inspector
            .extent(session, table.stored())
            .equals(new TableInspector.Extent(was.incompleteReason(), was.descendants()));
  }

  /** A column signature does not show a changed key, so this reads the unique indexes again. */
  void refreshIfKeyChanged(JdbcSession session, StoredTable table) throws SQLException {
    if (!table.view()
        && !session
            .dialect()
            .inspector()
            .uniques(session, table.stored())
            .equals(table.description().uniques())) {
      read(session, table.name());
    }
  }
}
