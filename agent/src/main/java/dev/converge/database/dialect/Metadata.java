package dev.converge.database.dialect;

import dev.converge.database.dialect.Description.Field;
import dev.converge.database.dialect.Description.Origin;
import dev.converge.database.dialect.Description.Unique;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Reads a driver's metadata for the session's schema. */
final class Metadata {
  private static final String[] KINDS = {
    "TABLE", "BASE TABLE", "PARTITIONED TABLE", "FOREIGN TABLE", "VIEW", "MATERIALIZED VIEW"
  };

  private final DatabaseMetaData driver;
  private final @Nullable String catalog;
  private final @Nullable String schema;

  Metadata(Session session) throws SQLException {
    driver = session.connection().getMetaData();
    boolean hasSchemas = driver.supportsSchemasInTableDefinitions();
    catalog = hasSchemas ? null : session.schema();
    schema = hasSchemas ? session.schema() : null;
  }

  Map<String, Boolean> tables(@Nullable String wanted) throws SQLException {
    Map<String, Boolean> tables = new TreeMap<>();
    Session.each(
        driver.getTables(catalog, pattern(schema), wanted == null ? "%" : pattern(wanted), KINDS),
        row ->
            tables.put(row.getString("TABLE_NAME"), row.getString("TABLE_TYPE").endsWith("VIEW")));
    return tables;
  }

  List<Field> fields(String table) throws SQLException {
    List<Field> fields = new ArrayList<>();
    Session.each(
        driver.getColumns(catalog, pattern(schema), pattern(table), "%"),
        row -> {
          if (row.getString("TABLE_NAME").equals(table)) {
            fields.add(field(row));
          }
        });
    return fields;
  }

  // Oracle streams COLUMN_DEF, so the columns are read from left to right.
  private static Field field(ResultSet row) throws SQLException {
    String name = row.getString("COLUMN_NAME");
    String type = row.getString("TYPE_NAME").toLowerCase(Locale.ROOT).replaceAll("\\(.*?\\)", "");
    int size = (int) Math.min(row.getLong("COLUMN_SIZE"), Integer.MAX_VALUE);
    int digits = row.getInt("DECIMAL_DIGITS");
    Integer scale = row.wasNull() ? null : digits;
    boolean nullable = row.getInt("NULLABLE") != DatabaseMetaData.columnNoNulls;
    String fallback = row.getString("COLUMN_DEF");
    Origin origin = fallback == null ? Origin.WRITER : Origin.DEFAULT;
    if (says(row, "IS_AUTOINCREMENT")) {
      // A default that draws on a sequence leaves the column an ordinary one.
      origin = fallback != null && fallback.startsWith("nextval(") ? origin : Origin.IDENTITY;
    } else if (says(row, "IS_GENERATEDCOLUMN")) {
      origin = Origin.COMPUTED;
    }
    return new Field(name, type.replace(" identity", ""), size, scale, nullable, origin);
  }

  /** Not every driver has the columns that JDBC added last. */
  private static boolean says(ResultSet row, String label) throws SQLException {
    for (int i = row.getMetaData().getColumnCount(); i > 0; i--) {
      if (row.getMetaData().getColumnLabel(i).equalsIgnoreCase(label)) {
        return "YES".equals(row.getString(i));
      }
    }
    return false;
  }

  List<Unique> uniques(String table) throws SQLException {
    Map<Integer, String> primary = new TreeMap<>();
    Session.each(
        driver.getPrimaryKeys(catalog, schema, table),
        row -> primary.put(row.getInt("KEY_SEQ"), row.getString("COLUMN_NAME")));
    Map<String, List<String>> indexes = new TreeMap<>();
    Set<String> partial = new HashSet<>();
    Session.each(
        driver.getIndexInfo(catalog, schema, table, true, true),
        row -> {
          String index = row.getString("INDEX_NAME");
          if (index != null) {
            String column = row.getString("COLUMN_NAME");
            indexes.computeIfAbsent(index, absent -> new ArrayList<>()).add(column);
            if (column == null || row.getString("FILTER_CONDITION") != null) {
              partial.add(index);
            }
          }
        });
    List<Unique> uniques = new ArrayList<>();
    if (!primary.isEmpty()) {
      uniques.add(new Unique("the primary key", true, List.copyOf(primary.values())));
    }
    indexes.forEach(
        (index, columns) -> {
          if (!new HashSet<>(columns).equals(new HashSet<>(primary.values()))) {
            uniques.add(new Unique(index, false, partial.contains(index) ? List.of() : columns));
          }
        });
    return uniques;
  }

  Set<String> parents(String table) throws SQLException {
    Set<String> parents = new TreeSet<>();
    Session.each(
        driver.getImportedKeys(catalog, schema, table),
        row -> parents.add(row.getString("PKTABLE_NAME")));
    return parents;
  }

  List<Inspector.Child> children(String table) throws SQLException {
    Set<Inspector.Child> children = new LinkedHashSet<>();
    Session.each(
        driver.getExportedKeys(catalog, schema, table),
        row -> {
          String child = row.getString("FKTABLE_NAME");
          int rule = row.getInt("DELETE_RULE");
          boolean refuses =
              rule == DatabaseMetaData.importedKeyRestrict
                  || rule == DatabaseMetaData.importedKeyNoAction;
          children.add(new Inspector.Child(child, !refuses));
        });
    return List.copyOf(children);
  }

  private @Nullable String pattern(@Nullable String name) throws SQLException {
    String escape = driver.getSearchStringEscape();
    return name == null
        ? null
        : name.replace(escape, escape + escape)
            .replace("_", escape + "_")
            .replace("%", escape + "%");
  }
}
