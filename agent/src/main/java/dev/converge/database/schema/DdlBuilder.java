package dev.converge.database.schema;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.converge.database.connection.DatabaseSettings;
import dev.converge.database.definition.ColumnDesigner;
import dev.converge.database.dialect.SqlSyntax;
import dev.converge.database.dialect.TableInspector;
import dev.converge.database.model.DurationColumns;
import dev.converge.database.model.StoredColumn;
import dev.converge.database.model.StoredTable;
import dev.converge.database.sql.JdbcSession;
import dev.converge.database.state.InternalTable;
import dev.converge.record.Column;
import dev.converge.record.TableSchema;
import dev.converge.record.value.ColumnType;
import java.sql.SQLException;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Writes the DDL for tables and columns, using the types from the settings where there are any. */
public record DdlBuilder(DatabaseSettings settings, JdbcSession session) {
  private static final int VERSION_LENGTH = 255;

  /** How much of an index's length a timestamp takes. */
  private static final int TIME_CHARACTERS = 4;

  private static final Pattern LENGTH = Pattern.compile("\\((\\d+)");

  /** Creates a table's schema if it is absent. The home one comes with Converge's own tables. */
  List<String> createSchemaOf(String stored) throws SQLException {
    String schema = session.schemaOf(stored);
    boolean creates =
        !schema.equals(session.schema())
            && session.syntax().createsSchemas()
            && settings.layout().createsDatabase()
            && session.dialect().inspector().access(session.in(schema))
                == TableInspector.SchemaAccess.ABSENT;
    return creates ? List.of("CREATE SCHEMA " + session.syntax().quote(schema)) : List.of();
  }

  String createTable(String stored, TableSchema schema, UnaryOperator<String> storedNames)
      throws SQLException {
    SqlSyntax syntax = session.syntax();
    StringJoiner parts = new StringJoiner(", ");
    for (Column column : schema.columns()) {
      String type = chosenType(schema, column);
      parts.add(
          syntax.quote(storedNames.apply(column.name()))
              + " "
              + type
              + designer(schema).constraints(column, type));
    }
    if (!schema.isKeyless()) {
      String key =
          schema.key().stream()
              .map(storedNames)
              .map(syntax::quote)
              .collect(Collectors.joining(", "));
      parts.add(
          InternalTable.isHistory(schema.table())
              ? syntax.historyKey(key, InternalTable.HISTORY_COUNTER)
              : syntax.primaryKey(key));
    }
    return syntax.createTable(session, session.qualified(stored), parts.toString());
  }

  /** The statements that create the types which these columns need. */
  public List<String> createTypes(TableSchema schema, List<Column> columns) throws SQLException {
    return designer(schema).createTypes(columns);
  }

  private ColumnDesigner designer(TableSchema schema) {
    return new ColumnDesigner(settings, session, schema);
  }

  /** A column to add to a table. It has no default and takes NULL, as the table may have rows. */
  String column(TableSchema schema, Column column, String stored) throws SQLException {
    return session.syntax().quote(stored) + " " + chosenType(schema, column);
  }

  /**
   * The type that the settings choose, or else the source's definition, or else the built-in one.
   */
  public String chosenType(TableSchema schema, Column declared) throws SQLException {
    Column column =
        DurationColumns.isSummable(schema, declared)
            ? Column.of(declared.name(), ColumnType.INTEGER)
            : declared;
    boolean sized = !InternalTable.isInternal(schema.table());
    String chosen = settings.overrides().types().get(column.type());
    // Keys ignore the configured text type, which may be one that cannot be indexed.
    boolean overridden =
        chosen != null
            && sized
            && !(schema.key().contains(column.name()) && column.type() == ColumnType.TEXT);
    return overridden
        ? requireNonNull(chosen)
        : designer(schema).type(column).orElseGet(() -> type(schema, column));
  }

  /** The DDL, or none if the limit on an index keeps a key column from growing. */
  public List<String> widen(StoredTable table, StoredColumn column, Column wider)
      throws SQLException {
    String type = type(table.schema(), wider);
    Matcher length = LENGTH.matcher(type);
    boolean grows =
        wider.length() == null
            || !length.find()
            || Integer.parseInt(length.group(1)) > column.field().size();
    return grows ? session.syntax().widen(session, table, column, type) : List.of();
  }

  /** The built-in type for a column. */
  private String type(TableSchema schema, Column column) {
    boolean isKey = schema.key().contains(column.name());
    Integer length = column.length();
    Integer maxSize = settings.layout().columnMaxSize();
    if (column.name().equals(schema.version())) {
      // Versions are compared in SQL, which not every database can do with its longest texts.
      length = requireNonNullElse(length, VERSION_LENGTH);
    } else if (!isKey
        && length != null
        && maxSize != null
        && length > maxSize
        && !InternalTable.isInternal(schema.table())) {
      length = null;
    }
    int keyParts = isKey ? schema.key().size() : 0;
    if (isKey && length != null && InternalTable.isHistory(schema.table())) {
      // The last part of a history's key is a time, which needs no whole share of the index.
      keyParts--;
      length = Math.min(length, longestKey(column, keyParts) - TIME_CHARACTERS);
    }
    Column sized =
        new Column(column.name(), column.type(), length, column.precision(), column.scale());
    return session.dialect().types().declare(sized, keyParts);
  }

  private int longestKey(Column column, int keyParts) {
    Column unlimited = new Column(column.name(), column.type(), Integer.MAX_VALUE, null, null);
    Matcher length = LENGTH.matcher(session.dialect().types().declare(unlimited, keyParts));
    return length.find() ? Integer.parseInt(length.group(1)) : Integer.MAX_VALUE;
  }
}
