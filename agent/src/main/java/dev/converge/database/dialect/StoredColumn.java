package dev.converge.database.dialect;

import dev.converge.record.Column;
import dev.converge.record.Type;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * A column of a table in a database.
 *
 * @param name what records call it
 * @param sql its name in the database, quoted
 */
public record StoredColumn(String name, String sql, Description.Field field, Storage storage) {
  public Type type() {
    return storage.type();
  }

  public Column column() {
    return storage.limits().renamed(name);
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

  public static String list(List<StoredColumn> columns, Function<StoredColumn, String> text) {
    return columns.stream().map(text).collect(Collectors.joining(", "));
  }
}
