package dev.converge.database;

import dev.converge.database.connection.DatabaseFailure;
import dev.converge.database.connection.TransactionRunner;
import dev.converge.database.definition.DefinitionCollector;
import dev.converge.database.dialect.TableInspector;
import dev.converge.database.model.StoredColumn;
import dev.converge.database.model.StoredTable;
import dev.converge.database.model.TableDescription;
import dev.converge.database.read.KeyFilters;
import dev.converge.database.read.OpenTransactions;
import dev.converge.database.read.PageReader;
import dev.converge.database.read.RowQuery;
import dev.converge.database.schema.KeyChooser;
import dev.converge.database.schema.SchemaReader;
import dev.converge.database.schema.StoredNames;
import dev.converge.database.sql.JdbcSession;
import dev.converge.database.sql.SqlStatement;
import dev.converge.record.FieldNames;
import dev.converge.record.Row;
import dev.converge.record.TableSchema;
import dev.converge.record.condition.Condition;
import dev.converge.record.definition.SourceDefinition;
import dev.converge.record.value.ColumnType;
import dev.converge.table.HiddenColumns;
import dev.converge.table.KeyRange;
import dev.converge.table.NameMap;
import dev.converge.table.PageResult;
import dev.converge.table.RefusedException;
import dev.converge.table.RelatedTable;
import dev.converge.table.Selection;
import dev.converge.table.Source;
import dev.converge.table.capture.ChangeLog;
import dev.converge.table.capture.LogSettings;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** A SQL database as a source: its tables, their inheritance, and paged reads for polling. */
public final class SqlSource extends SqlTableReader implements Source {
  // Opening one table asks for the related tables of every listed table, so the answer is cached.
  private static final Duration DESCENDANTS_CACHE_TIME = Duration.ofSeconds(1);

  private final PageReader pages = new PageReader();
  private final OpenTransactions transactions = new OpenTransactions(this);

  private volatile DescendantCache descendants = new DescendantCache(Map.of(), Instant.MIN);

  /** The descendants of each table that has any. */
  private record DescendantCache(Map<String, List<String>> byTable, Instant expiresAt) {}

  public SqlSource(TransactionRunner database) {
    super(database);
  }

  @Override
  boolean mayBeAbsent() {
    return false;
  }

  @Override
  List<String> problems(String name, Optional<StoredTable> table) {
    return table.isEmpty() ? List.of("table " + name + " does not exist") : List.of();
  }

  @Override
  Optional<StoredTable> find(SchemaReader schemaReader, String name) throws SQLException {
    return schemaReader.readablePart(name);
  }

  @Override
  public HiddenColumns hiddenColumns(String name) {
    return cachedTable(name).map(table -> table.description().hidden()).orElse(HiddenColumns.NONE);
  }

  @Override
  public List<String> tables() {
    return readMetadata(
        session -> {
          if (!session.schema().isEmpty()) {
            // Otherwise a dropped schema would look like an empty one.
            database.requireSchema(session);
          }
          for (String other : session.scope().others()) {
            database.requireSchema(session.in(other));
          }
          return SchemaReader.forReading(database, session).tables();
        },
        List.of());
  }

  @Override
  public Optional<Map<String, Set<String>>> parents() {
    return Optional.of(
        readMetadata(session -> SchemaReader.forReading(database, session).parents(), Map.of()));
  }

  @Override
  public Set<String> parentsOf(String name) {
    return cachedTable(name).map(table -> table.description().parents()).orElse(Set.of());
  }

  /** An inheriting table lacks its parent's index, but its rows have the parent's key. */
  @Override
  public Optional<TableSchema> schema(String name) {
    return describe(name)
        .map(table -> table.schema().key().isEmpty() ? withInheritedKey(table) : table.schema());
  }

  private TableSchema withInheritedKey(StoredTable table) {
    TableSchema own = table.schema();
    List<String> stored =
        readMetadata(
            session -> session.dialect().inspector().inheritedKey(session, table.stored()),
            List.of());
    List<StoredColumn> key =
        KeyChooser.columnsOf(
            new TableDescription.Unique("", true, stored), table.columns().values());
    return new TableSchema(
        own.table(), key.stream().map(StoredColumn::name).toList(), own.version(), own.columns());
  }

  @Override
  public List<RelatedTable> relatedTables(String table) {
    if (database.clock().instant().isAfter(descendants.expiresAt())) {
      descendants =
          new DescendantCache(
              readMetadata(this::descendants, Map.of()),
              database.clock().instant().plus(DESCENDANTS_CACHE_TIME));
    }
    return descendants.byTable().getOrDefault(table, List.of()).stream()
        .map(child -> new RelatedTable(child, RelatedTable.Kind.CHILD, Condition.ALL, null, null))
        .toList();
  }

  private Map<String, List<String>> descendants(JdbcSession session) throws SQLException {
    TableInspector inspector = session.dialect().inspector();
    Set<String> parents = inEachSchema(session, inspector::inheritedTables);
    Map<String, List<String>> byTable = new HashMap<>();
    if (!parents.isEmpty()) {
      StoredNames tables = SchemaReader.forReading(database, session).tableNames();
      NameMap names = tables.map();
      for (String parent : parents) {
        byTable.put(
            names.unmap(parent),
            inspector.descendants(session, parent).stream()
                .filter(tables::exists)
                .map(names::unmap)
                .toList());
      }
    }
    return byTable;
  }

  @Override
  public SourceDefinition definition(String name) {
    return cachedTable(name)
        .map(
            table ->
                readMetadata(
                    session -> new DefinitionCollector(session, table).read(),
                    SourceDefinition.NONE))
        .orElse(SourceDefinition.NONE);
  }

  @Override
  public List<String> otherObjects(String name) {
    return cachedTable(name)
        .map(
            table ->
                readMetadata(
                    session -> new DefinitionCollector(session, table).otherObjects(),
                    List.<String>of()))
        .orElse(List.of());
  }

  @Override
  public Map<String, Long> lastIdentities(String name) {
    return cachedTable(name)
        .map(
            table ->
                readMetadata(
                    session -> session.dialect().inspector().lastIdentities(session, table),
                    Map.<String, Long>of()))
        .orElse(Map.of());
  }

  @Override
  public List<String> schemaObjects() {
    return readMetadata(
        session -> {
          Set<String> objects = new LinkedHashSet<>();
          for (String schema : session.schemas()) {
            String place = schema.equals(session.schema()) ? "" : " of schema " + schema;
            session
                .dialect()
                .definitionReader()
                .schemaObjects(session.in(schema))
                .forEach(each -> objects.add(each + place));
          }
          return List.copyOf(objects);
        },
        List.of());
  }

  @Override
  public boolean ignoresCase(String name, String field) {
    StoredTable table =
        cachedTable(name)
            .filter(known -> known.columns().containsKey(field))
            .or(() -> describe(name))
            .orElse(null);
    StoredColumn column = table == null ? null : table.columns().get(field);
    if (table == null || column == null || column.type() != ColumnType.TEXT) {
      return false;
    }
    TableInspector inspector = database.dialect().inspector();
    return inspector.typeIgnoresCase(column)
        || readMetadata(session -> inspector.collationIgnoresCase(session, table, column), false);
  }

  @Override
  public PageResult page(
      Selection selection, List<String> order, KeyRange range, Consumer<Row> sink) {
    if (order.isEmpty()) {
      throw new RefusedException(
          "table " + selection.table() + " has no key to read it in order by");
    }
    return read(
        selection,
        TransactionRunner.LONG_TIMEOUT.dividedBy(3),
        (session, table, where) -> {
          descriptions.refreshIfKeyChanged(session, table);
          List<StoredColumn> columns = table.columns(order);
          columns.forEach(column -> where.add(" AND " + column.sql() + " IS NOT NULL"));
          SqlStatement within = KeyFilters.within(where, session.syntax(), columns, range);
          return pages.read(
              query(session, table, selection, order, within), selection.schema(), columns, sink);
        });
  }

  @Override
  public List<String> highest(Selection selection, String column, int rows) {
    return read(
        selection,
        TransactionRunner.LONG_TIMEOUT.dividedBy(3),
        (session, table, where) -> {
          List<String> values = new ArrayList<>();
          StoredColumn stored = table.column(column);
          new RowQuery(session, table, FieldNames.of(List.of(column)))
              .readOrdered(
                  where.add(" AND " + stored.sql() + " IS NOT NULL"),
                  stored.ordered() + " DESC",
                  0,
                  rows,
                  row -> values.add(String.valueOf(row.get(0))));
          return values;
        });
  }

  @Override
  public Set<String> openTransactions() {
    return transactions.open();
  }

  @Override
  public boolean hidesTransactions() {
    return transactions.areHidden();
  }

  @Override
  public Optional<TableSchema> lastSeen(String name) {
    return descriptions.get(name).map(StoredTable::schema);
  }

  @Override
  public Optional<ChangeCheck> changeCheck(String name, List<String> key) {
    // By any other key, pages could miss a row that has not changed.
    return cachedTable(name)
        .filter(table -> table.ordersEveryRowBy(key))
        .flatMap(table -> database.dialect().changeCheck(this, table));
  }

  @Override
  public Optional<ChangeLog> changeLog(LogSettings settings) {
    return database.dialect().changeLog(this, settings);
  }

  /** Runs a transaction about the server's log, in which any error is an outage. */
  public <T> T onServer(TransactionRunner.Work<T> work) {
    return onServer(TransactionRunner.SHORT_TIMEOUT, work);
  }

  public <T> T onServer(Duration timeout, TransactionRunner.Work<T> work) {
    try {
      return database.read(timeout, work);
    } catch (DatabaseFailure failure) {
      throw failure.outage(database.settings());
    }
  }

  /** A table as it is now, which must exist. */
  public StoredTable require(String name) {
    return describe(name)
        .orElseThrow(() -> new RefusedException("table " + name + " does not exist"));
  }
}
