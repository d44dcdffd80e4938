package dev.converge.database.history;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.converge.database.connection.TransactionRunner;
import dev.converge.database.definition.DefinitionCollector;
import dev.converge.database.dialect.TypeMapping;
import dev.converge.database.model.StoredColumn;
import dev.converge.database.model.StoredTable;
import dev.converge.database.sql.JdbcSession;
import dev.converge.database.state.InternalTable;
import dev.converge.record.Column;
import dev.converge.record.TableSchema;
import dev.converge.record.definition.ColumnDefinition;
import dev.converge.record.definition.SourceDefinition;
import dev.converge.record.value.ColumnType;
import dev.converge.record.value.ValueFormat;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Works out the name and the columns of the history that a table needs as it is now. */
final class HistoryColumns {
  /** Names that need one more prefix, so that no two columns end up with the same. */
  private static final Pattern CLASHING =
      Pattern.compile(
          "(?i)(source_)*(%s|%s|%s)"
              .formatted(HistoryTable.FROM, HistoryTable.TO, InternalTable.HISTORY_COUNTER));

  private static final Pattern GENERAL_TYPE = Pattern.compile("[^_]*(char|text|clob|enum|bit).*");

  private static final int LONG_DIGITS = 19;
  private static final int UUID_LENGTH = 36;

  private final StoredTable table;
  private final TableSchema states;
  private final TypeMapping types;
  private final Map<String, String> names = new HashMap<>();

  HistoryColumns(TransactionRunner database, StoredTable table) {
    Set<String> excluded = database.settings().layout().excludedColumns();
    this.table = table;
    this.types = database.dialect().types();
    this.states =
        table.schema().keeping(name -> !excluded.contains(name) && !table.generates(name));
    for (String field : states.fields().names()) {
      names.put(field, CLASHING.matcher(field).matches() ? "source_" + field : field);
    }
  }

  /** The history's name in the catalogue. A table that gets another key begins another history. */
  String historyName() {
    List<String> identity = new ArrayList<>(List.of(table.name()));
    for (StoredColumn part : table.key()) {
      identity.add(part.name());
      identity.add(isExactNumber(part.column()) ? "number" : part.type().name());
    }
    return InternalTable.historyName(identity);
  }

  /** Goes on with the columns that the history took for fields whose types changed. */
  void resume(StoredTable history) {
    for (String field : states.fields().names()) {
      while (history.columns().containsKey(successor(field))) {
        replace(field);
      }
    }
  }

  /** Gives a field a new column, and leaves the old one to the states that it holds. */
  void replace(String field) {
    names.put(field, successor(field));
  }

  private String successor(String field) {
    String name = requireNonNull(names.get(field));
    do {
      name += "_retyped";
    } while (states.fields().contains(name));
    return name;
  }

  /**
   * The definition that gives the history's columns the native types of the table's, such as {@code
   * uuid}, so that the two can be joined. An enumeration is text, as its members change.
   */
  SourceDefinition nativeTypes(JdbcSession session) throws SQLException {
    Predicate<String> isNative =
        field -> names.containsKey(field) && hasNativeType(table.column(field));
    if (names.keySet().stream().noneMatch(isNative)) {
      return SourceDefinition.NONE;
    }
    SourceDefinition own = new DefinitionCollector(session, table).read();
    List<ColumnDefinition> columns =
        own.columns().stream()
            .filter(column -> isNative.test(column.name()) && column.type().members().isEmpty())
            .map(
                column ->
                    new ColumnDefinition(
                        requireNonNull(names.get(column.name())), column.type(), false, null))
            .toList();
    return new SourceDefinition(own.engine(), columns, List.of(), List.of());
  }

  private static boolean hasNativeType(StoredColumn column) {
    return switch (column.storage().limits().format()) {
      // Values that are read back are known to stay as they were written.
      case PLAIN ->
          column.type() == ColumnType.TEXT
              && column.storage().sql().readBack() != null
              && !GENERAL_TYPE.matcher(column.field().type()).matches();
      case PADDED, SET, SINGLE -> false;
      default -> true;
    };
  }

  /** The history's columns of a native type that the table's no longer have. */
  List<StoredColumn> ofFormerNativeTypes(StoredTable history) {
    List<StoredColumn> former = new ArrayList<>();
    names.forEach(
        (field, name) -> {
          StoredColumn column = history.columns().get(name);
          if (column != null
              && column.type() == ColumnType.TEXT
              && !keepsNativeType(column, table.column(field))) {
            former.add(column);
          }
        });
    return former;
  }

  /** Whether a history's column has no native type, or else that of the table's. */
  private static boolean keepsNativeType(StoredColumn column, StoredColumn own) {
    return !hasNativeType(column)
        || column.type() == ColumnType.TIMESTAMP
        || (column.field().type().equals(own.field().type())
            && column.field().details().declaration().equals(own.field().details().declaration()));
  }

  TableSchema schema() {
    List<Column> columns = new ArrayList<>();
    states.fields().names().forEach(field -> columns.add(wanted(field)));
    columns.add(Column.of(HistoryTable.FROM, ColumnType.TIMESTAMP));
    columns.add(Column.of(HistoryTable.TO, ColumnType.TIMESTAMP));
    List<String> key = new ArrayList<>();
    states.key().forEach(field -> key.add(requireNonNull(names.get(field))));
    key.add(HistoryTable.FROM);
    return new TableSchema(historyName(), key, null, columns);
  }

  /** The history's column for a field. */
  Column wanted(String field) {
    Column column = declaration(table.column(field)).renamed(requireNonNull(names.get(field)));
    return table.isDeclaredLenient(field) ? column.madeLenient() : column;
  }

  /** What to declare for a column that holds all the values of this one. */
  private static Column declaration(StoredColumn stored) {
    Column have = stored.column();
    boolean hasLength = have.type() == ColumnType.TEXT || have.type() == ColumnType.BINARY;
    int longest = have.format() == ValueFormat.UUID ? UUID_LENGTH : Integer.MAX_VALUE;
    // A fixed-point column of 19 digits holds more than a 64-bit one.
    boolean exceedsLong =
        have.type() == ColumnType.INTEGER
            && have.scale() != null
            && Objects.equals(have.precision(), LONG_DIGITS);
    return new Column(
        have.name(),
        have.type(),
        hasLength ? requireNonNullElse(have.length(), longest) : null,
        exceedsLong ? Integer.valueOf(LONG_DIGITS + 1) : have.precision(),
        have.scale(),
        have.lenient(),
        have.duration(),
        ValueFormat.PLAIN,
        List.of());
  }

  /** The fields with values that their columns in this history may not hold. */
  List<String> unfit(StoredTable history) {
    return states.fields().names().stream()
        .filter(
            field -> {
              StoredColumn column = history.columns().get(names.get(field));
              return column == null
                  || !keepsNativeType(column, table.column(field))
                  || !holds(column, wanted(field));
            })
        .toList();
  }

  private boolean holds(StoredColumn column, Column wanted) {
    Column have = declaration(column);
    if (isExactNumber(have) && isExactNumber(wanted)) {
      if (have.precision() == null
          || (wanted.precision() != null
              && scale(have) >= scale(wanted)
              && have.precision() - scale(have) >= wanted.precision() - scale(wanted))) {
        return true;
      }
    } else if (have.type() != wanted.type()) {
      return false;
    } else if (requireNonNullElse(have.length(), 0) >= requireNonNullElse(wanted.length(), 0)) {
      return true;
    }
    // A new column would be no better.
    return types.declare(have, 0).equals(types.declare(wanted, 0));
  }

  private static boolean isExactNumber(Column column) {
    return column.type() == ColumnType.INTEGER || column.type() == ColumnType.DECIMAL;
  }

  private static int scale(Column column) {
    return requireNonNullElse(column.scale(), 0);
  }

  HistoryTable in(StoredTable history, @Nullable String timeColumn) {
    return new HistoryTable(table, history, states, Map.copyOf(names), timeColumn);
  }
}
