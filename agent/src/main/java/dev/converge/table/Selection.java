package dev.converge.table;

import dev.converge.record.Condition;
import dev.converge.record.TableSchema;

/**
 * What to read from a table.
 *
 * @param schema the table, the columns that make its key here, and the columns wanted, in order.
 *     Its types are not looked at: values come back canonical for the type that they are stored as.
 */
public record Selection(TableSchema schema, Condition where) {
  public static Selection of(TableSchema schema) {
    return new Selection(schema, Condition.ALL);
  }

  public String table() {
    return schema.table();
  }
}
