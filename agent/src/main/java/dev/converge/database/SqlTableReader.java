package dev.converge.database;

import dev.converge.database.connection.DatabaseFailure;
import dev.converge.database.connection.TransactionRunner;
import dev.converge.database.dialect.FaultKind;
import dev.converge.database.model.StoredTable;
import dev.converge.database.read.ConditionRenderer;
import dev.converge.database.read.KeyFilters;
import dev.converge.database.read.LargeRowLimiter;
import dev.converge.database.read.RangeSplitter;
import dev.converge.database.read.RowQuery;
import dev.converge.database.read.SizeLimitedQuery;
import dev.converge.database.schema.SchemaReader;
import dev.converge.database.sql.JdbcSession;
import dev.converge.database.sql.SqlStatement;
import dev.converge.record.Key;
import dev.converge.record.Row;
import dev.converge.record.SystemLocation;
import dev.converge.record.TableSchema;
import dev.converge.table.KeyRange;
import dev.converge.table.Probe;
import dev.converge.table.RefusedException;
import dev.converge.table.SchemaScope;
import dev.converge.table.Selection;
import dev.converge.table.TableReader;
import dev.converge.table.Visibility;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The reads that {@link SqlSource} and {@link SqlTarget} share: describe, count, scan and look up.
 */
public abstract class SqlTableReader implements TableReader {
  private static final int ROWS_PER_RANGE = 50_000;

  /** A read of one table. */
  interface TableRead<T extends @Nullable Object> {
    T run(JdbcSession session, StoredTable table, SqlStatement where) throws SQLException;
  }

  public final TransactionRunner database;
  final DescriptionCache descriptions;
  private final LargeRowLimiter largeRows = new LargeRowLimiter();

  SqlTableReader(TransactionRunner database) {
    this.database = database;
    this.descriptions = new DescriptionCache(database, this::find);
  }

  /** Whether a database that does not exist counts as one with no tables. */
  abstract boolean mayBeAbsent();

  Optional<StoredTable> find(SchemaReader schemaReader, String name) throws SQLException {
    return schemaReader.table(name);
  }

  /** Why the table cannot be used, one sentence per reason. It is empty if it does not exist. */
  abstract List<String> problems(String name, Optional<StoredTable> table);

  @Override
  public String kind() {
    return database.dialect().type();
  }

  @Override
  public String connect() {
    String product =
        readMetadata(
            database.dialect().inspector()::product, "a database that the first write creates");
    return product + " at " + database.settings().address();
  }

  @Override
  public Optional<Probe> probe() {
    return TableReader.super.probe().filter(any -> database.dialect().pace().contactsWhileIdle());
  }

  @Override
  public SystemLocation location() {
    return locationIn(schemaScope().home());
  }

  @Override
  public SystemLocation locationOf(String table) {
    return locationIn(schemaScope().parts(table).schema());
  }

  private SystemLocation locationIn(String schema) {
    return new SystemLocation(
        kind() + " " + database.settings().address(), schema.isEmpty() ? null : schema);
  }

  @Override
  public SchemaScope schemaScope() {
    return readMetadata(JdbcSession::scope, database.scopeWhileAbsent());
  }

  @Override
  public Set<String> views() {
    return listing().entrySet().stream()
        .filter(Map.Entry::getValue)
        .map(Map.Entry::getKey)
        .collect(Collectors.toSet());
  }

  final Map<String, Boolean> listing() {
    return readMetadata(session -> SchemaReader.forReading(database, session).listing(), Map.of());
  }

  @Override
  public Set<String> extensionTables() {
    return readMetadata(
        session -> inEachSchema(session, session.dialect().inspector()::extensionTables), Set.of());
  }

  /** The stored names of the tables that a query lists in any schema. */
  static Set<String> inEachSchema(JdbcSession session, TransactionRunner.Work<List<String>> query)
      throws SQLException {
    Set<String> tables = new HashSet<>();
    for (String schema : session.schemas()) {
      query
          .run(session.in(schema))
          .forEach(table -> tables.add(session.scope().name(schema, table)));
    }
    return tables;
  }

  @Override
  public List<String> problems(List<String> tables) {
    List<String> problems = new ArrayList<>();
    for (String table : tables) {
      try {
        problems.addAll(problems(table, describe(table)));
      } catch (RefusedException e) {
        problems.add(e.reason());
      }
    }
    return problems;
  }

  @Override
  public Optional<TableSchema> schema(String table) {
    return describe(table).map(StoredTable::schema);
  }

  @Override
  public @Nullable String incompleteReason(String table) {
    return describe(table).map(found -> found.description().incompleteReason()).orElse(null);
  }

  @Override
  public long count(Selection selection) {
    return read(
        selection,
        TransactionRunner.LONG_TIMEOUT,
        (session, table, where) -> session.count(table.ownRows(), where));
  }

  @Override
  public List<KeyRange> split(Selection selection, int parts) {
    return split(selection, parts, ROWS_PER_RANGE);
  }

  public final List<KeyRange> split(Selection selection, int parts, int minRows) {

    if (parts <= 1 || selection.schema().key().isEmpty()) {
      return List.of(KeyRange.ALL);
    }
    return read(
        selection,
        TransactionRunner.LONG_TIMEOUT,
        (session, table, where) ->
            KeyRange.between(
                table.ordersEveryRowBy(selection.schema().key())
                    ? RangeSplitter.bounds(session, table, where, parts, minRows)
                    : List.of()));
  }

  @Override
  public Visibility scan(Selection selection, KeyRange range, Consumer<Row> sink) {
    return read(
        selection,
        TransactionRunner.LONG_TIMEOUT,
        (session, table, where) -> {
          SqlStatement within =
              KeyFilters.within(
                  where, session.syntax(), table.columns(selection.schema().key()), range);
          SizeLimitedQuery query = query(session, table, selection, List.of(), within);
          query.scan(sink);
          return query.visibility();
        });
  }

  @Override
  public Visibility lookUp(Selection selection, Collection<Key> keys, Consumer<Row> sink) {
    if (selection.schema().key().isEmpty()) {
      throw new RefusedException("table " + selection.table() + " has no key to look rows up by");
    }
    return read(
        selection,
        TransactionRunner.LONG_TIMEOUT.dividedBy(10),
        (session, table, where) -> {
          SizeLimitedQuery query = query(session, table, selection, List.of(), where);
          lookUp(session, query, List.copyOf(keys), sink);
          return query.visibility();
        });
  }

  /** A row that is too large to read still shows its key. */
  @Override
  public Set<Key> hiddenKeys(Selection selection, Collection<Key> keys) {
    TableSchema keyed = selection.schema().keeping(name -> false);
    Set<Key> found = new HashSet<>();
    if (!keys.isEmpty()) {
      lookUp(
          new Selection(keyed, selection.where(), selection.ignoresCase()),
          keys,
          row -> found.add(RowQuery.keyOf(row, keyed.key())));
    }
    return found;
  }

  final SizeLimitedQuery query(
      JdbcSession session,
      StoredTable table,
      Selection selection,
      List<String> order,
      SqlStatement where)
      throws SQLException {
    return new SizeLimitedQuery(session, table, selection.schema(), order, where, largeRows);
  }

  /**
   * Bisects the keys to drop those that the column's type, such as an enum, cannot parse. Only the
   * database can tell which they are, by failing.
   */
  private void lookUp(
      JdbcSession session, SizeLimitedQuery query, List<Key> keys, Consumer<Row> sink)
      throws SQLException {
    List<Key> found = new ArrayList<>();
    try {
      query.lookUp(
          keys,
          (key, row) -> {
            found.add(key);
            sink.accept(row);
          });
    } catch (SQLException e) {
      if (session.dialect().classify(e) != FaultKind.RECORD) {
        throw e;
      }
      session.connection().rollback();
      Set<Key> done = new HashSet<>(found);
      List<Key> rest = keys.stream().filter(done::add).toList();
      if (rest.size() > 1) {
        lookUp(session, query, rest.subList(0, rest.size() / 2), sink);
        lookUp(session, query, rest.subList(rest.size() / 2, rest.size()), sink);
      } else if (!query.cannotParse(rest)) {
        throw e;
      }
    }
  }

  /** Reads the table's description from the database, and caches it. */
  public final Optional<StoredTable> describe(String name) {
    Optional<StoredTable> table =
        readMetadata(session -> descriptions.read(session, name), Optional.empty());
    descriptions.put(name, table);
    return table;
  }

  /** The cached description, which is read first if there is none. */
  public final Optional<StoredTable> cachedTable(String name) {
    Optional<StoredTable> table = descriptions.get(name);
    return table.isPresent() || descriptions.knows(name) ? table : describe(name);
  }

  final <T extends @Nullable Object> T read(
      Selection selection, Duration timeout, TableRead<T> read) {
    try {
      return database.read(
          timeout,
          session -> {
            StoredTable table = descriptions.current(session, selection.table());
            return read.run(
                session,
                table,
                ConditionRenderer.of(session, table, selection, database.clock().instant()));
          });
    } catch (DatabaseFailure failure) {
      descriptions.forget(selection.table());
      throw translate(failure);
    }
  }

  /** Runs a short read, or returns {@code ifAbsent} if the database has yet to be created. */
  public final <T> T readMetadata(TransactionRunner.Work<T> work, T ifAbsent) {
    try {
      return database.read(TransactionRunner.SHORT_TIMEOUT, work);
    } catch (DatabaseFailure failure) {
      if (failure.fault() == FaultKind.NO_DATABASE && mayBeAbsent()) {
        return ifAbsent;
      }
      throw translate(failure);
    }
  }

  private RuntimeException translate(DatabaseFailure failure) {
    return switch (failure.fault()) {
      case DENIED, SCHEMA, NO_DATABASE ->
          new RefusedException(failure.outage(database.settings()).reason());
      case RECORD ->
          new RefusedException(
              "the database cannot compare a value in the condition with its column, or compute a row");
      default -> failure.outage(database.settings());
    };
  }

  @Override
  public void close() {
    database.close();
  }
}
