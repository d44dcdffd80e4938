package dev.converge.database.model;

import dev.converge.record.Column;
import dev.converge.record.value.ColumnType;
import dev.converge.record.value.RawValue;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A column of a table in a database.
 *
 * @param name what records call it
 * @param sql its name in the database, quoted
 * @param samples some of its values, if it could spell its source's in several ways
 */
public record StoredColumn(
    String name,
    String sql,
    TableDescription.Field field,
    ColumnStorage storage,
    List<String> samples) {
  public StoredColumn(
      String name, String sql, TableDescription.Field field, ColumnStorage storage) {
    this(name, sql, field, storage, List.of());
  }

  public StoredColumn sampled(List<String> values) {
    return new StoredColumn(name, sql, field, storage, values);
  }

  public ColumnType type() {
    return storage.type();
  }

  public Column column() {
    return storage.limits().renamed(name);
  }

  /** Whether an update can set it. */
  public boolean isAssignable() {
    return field.writes() == TableDescription.Writes.ALL;
  }

  /** Whether its character set can encode every character of a value. */
  public boolean canEncode(String value) {
    CharacterRepertoire repertoire = field.details().repertoire();
    return repertoire == null || RawValue.is(value) || repertoire.holds(value);
  }

  /** This column with the storage that can bind the given value. */
  public StoredColumn binding(@Nullable String value) {
    return new StoredColumn(name, sql, field, storage.binding(value), samples);
  }

  public String selected() {
    return storage.sql().selected().replace("%s", sql);
  }

  public String ordered() {
    return storage.sql().ordered().replace("%s", sql);
  }

  public String tested() {
    return storage.sql().tested().replace("%s", sql);
  }

  public String searched() {
    return storage.sql().searched().replace("%s", sql);
  }

  public String parameter() {
    return storage.sql().bound().replace("%s", "?");
  }

  public static ValueCodec.Reader[] readers(List<StoredColumn> columns) {
    return columns.stream()
        .map(column -> column.storage.codec().reader())
        .toArray(ValueCodec.Reader[]::new);
  }

  public static String list(List<StoredColumn> columns, Function<StoredColumn, String> text) {
    return columns.stream().map(text).collect(Collectors.joining(", "));
  }

  /** Whether a look-up finds the row whose key has this canonical value, which is no raw one. */
  public boolean canLookUpPlainly(String value) {
    return !RawValue.is(value) && storage.keeps(value) && canEncode(value);
  }
}
