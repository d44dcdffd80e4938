package dev.converge.database.dialect;

import dev.converge.database.model.StoredColumn;
import dev.converge.database.model.StoredTable;
import dev.converge.database.sql.JdbcSession;
import dev.converge.database.sql.Projection;
import dev.converge.database.sql.SqlStatement;
import dev.converge.record.Column;
import dev.converge.record.Key;
import dev.converge.record.value.ColumnType;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/** Where one vendor's SQL and limits differ from the defaults here. */
public interface SqlSyntax {
  /** The longest IN list. MariaDB turns one of 1,000 into a join, and Oracle allows no more. */
  int MAX_IN_LIST = 999;

  /** How the database treats the letter case of names. */
  enum Casing {
    EXACT,
    IGNORED,
    /** Exact, but a name that was written without quotes is stored in upper case. */
    UPPER
  }

  /**
   * The database's limits.
   *
   * @param nameBytes the longest name, in UTF-8
   * @param digits the highest precision that a number's column can be given
   */
  record Bounds(int nameBytes, Casing casing, int columns, int digits) {}

  Bounds bounds();

  /** Whether new names are in upper case by default, so that queries need no quotes. */
  default boolean prefersUpperCase() {
    return false;
  }

  default String quote(String name) {
    return '"' + name.replace("\"", "\"\"") + '"';
  }

  /** Whether the database forbids this column name, even in quotes. */
  default boolean reserves(String column) {
    return false;
  }

  /** Whether {@code (a, b) > (?, ?)} is understood, and uses an index. */
  default boolean comparesRows() {
    return false;
  }

  /** An IN test that binds all the values as one array parameter, if the database can. */
  default Optional<SqlStatement> inArray(StoredColumn column, List<String> values) {
    return Optional.empty();
  }

  /**
   * Filters that together match these keys, if the database has a way that needs few statements.
   */
  default Optional<List<SqlStatement>> keyFilters(List<StoredColumn> columns, List<Key> keys) {
    return columns.size() == 1
        ? inArray(columns.get(0), keys.stream().map(Key::text).toList()).map(List::of)
        : Optional.empty();
  }

  /**
   * What follows FROM to give each key's row with the highest value in another column, if the
   * database has a faster way than GROUP BY. An index has the two columns in that order.
   */
  default Optional<SqlStatement> lastRows(
      String table, StoredColumn key, StoredColumn order, List<String> keys) {
    return Optional.empty();
  }

  /** The query for many of a table's rows, in any order. */
  default SqlStatement scan(
      JdbcSession session, Projection projection, StoredTable table, SqlStatement where)
      throws SQLException {
    return projection.select(table, where);
  }

  /** The most parameters that a condition may use, leaving room for a list of keys. */
  default int conditionParameters() {
    return Integer.MAX_VALUE;
  }

  /** An ordered query, limited to this many rows after skipping some. */
  default SqlStatement page(SqlStatement query, long skip, int rows) {
    return query.add(" LIMIT " + rows + " OFFSET " + skip);
  }

  /** What follows {@code FROM} to lock the rows that a query reads. */
  default SqlStatement locking(String table, SqlStatement where) {
    return new SqlStatement(table + " WHERE ").add(where).add(" FOR UPDATE");
  }

  default String count() {
    return "COUNT(*)";
  }

  /** The characters that mean something in a LIKE pattern. */
  default String wildcards() {
    return "%_";
  }

  default String lowerCase(String expression) {
    return "LOWER(" + expression + ")";
  }

  /** A test that a text which is not NULL has no characters. */
  default String isEmpty(String expression) {
    return "LENGTH(" + expression + ") = 0";
  }

  /** The whole seconds from the start of 1970 to a date or timestamp. */
  default String epochSeconds(String time) {
    return "FLOOR(EXTRACT(EPOCH FROM " + time + "))";
  }

  /** The {@code YEAR} or {@code MONTH} of a date or timestamp, as a number. */
  default String extract(String part, String time) {
    return "EXTRACT(" + part + " FROM " + time + ")";
  }

  /** The statement that creates a table from the definitions of its columns and key. */
  default String createTable(JdbcSession session, String table, String definitions)
      throws SQLException {
    return "CREATE TABLE " + table + " (" + definitions + ")";
  }

  /** What declares a table's key, given the list of its columns. */
  default String primaryKey(String columns) {
    return "PRIMARY KEY (" + columns + ")";
  }

  /** The same for a history table, which may be given a counter of that name as well. */
  default String historyKey(String columns, String counter) {
    return primaryKey(columns);
  }

  /** Whether a missing {@code database_schema} can be made by CREATE SCHEMA. */
  default boolean createsSchemas() {
    return false;
  }

  default List<String> addColumns(String table, List<String> definitions) {
    return List.of("ALTER TABLE " + table + " ADD " + String.join(", ADD ", definitions));
  }

  /**
   * The statements that widen a column's type and change nothing else; none if that is impossible.
   */
  List<String> widen(JdbcSession session, StoredTable table, StoredColumn column, String type)
      throws SQLException;

  /**
   * Statements that give a boolean, date, time or timestamp column a type that also holds {@link
   * dev.converge.record.value.OutOfRangeValues}, keeping the meaning of each stored value; none if
   * that is impossible.
   */
  default List<String> widenForOutOfRange(
      JdbcSession session, StoredTable table, StoredColumn column) throws SQLException {
    String integer =
        session.dialect().types().declare(Column.of(column.name(), ColumnType.INTEGER), 0);
    return column.type() == ColumnType.BOOLEAN ? widen(session, table, column, integer) : List.of();
  }

  /** Statements that make these changes to a table, in order. */
  default List<String> alter(String table, List<String> changes) {
    return changes.stream().map(change -> "ALTER TABLE " + table + " " + change).toList();
  }

  /** What gives an INSERT one row with these values. */
  default SqlStatement insertedRow(SqlStatement values) {
    return new SqlStatement("VALUES (").add(values).add(")");
  }

  /** The clause before VALUES that lets an INSERT set an identity column. */
  default String overridingIdentity() {
    return "";
  }

  /** The clause after INSERT or UPDATE that makes a conflict with another row an error. */
  default String failingOnConflict(JdbcSession session, StoredTable table) throws SQLException {
    return "";
  }

  /** Whether EXPLAIN checks a statement's grants without running it. */
  default boolean explainChecksGrants() {
    return false;
  }
}
