package dev.converge.database.dialect;

import dev.converge.record.Fields;
import dev.converge.record.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Canonical rows of one shape, to be written to a table together.
 *
 * @param columns the column for each of the rows' fields
 * @param versions for an update, the version at which each stored row was found
 */
public record Batch(
    StoredTable table,
    List<StoredColumn> columns,
    List<Row> rows,
    List<@Nullable String> versions) {

  /** An empty batch, to which its maker adds. */
  public static Batch of(StoredTable table, Fields fields) {
    return new Batch(table, table.columns(fields.names()), new ArrayList<>(), new ArrayList<>());
  }

  public String columnList() {
    return StoredColumn.list(columns, StoredColumn::sql);
  }

  /** The columns that an update sets. */
  public List<StoredColumn> assigned() {
    return columns.stream().filter(column -> !isKey(column)).toList();
  }

  public int indexOf(StoredColumn column) {
    return rows.get(0).fields().indexOf(column.name());
  }

  public boolean isKey(StoredColumn column) {
    return table.schema().key().contains(column.name());
  }

  public boolean hasLobs() {
    return columns.stream().anyMatch(column -> column.field().type().endsWith("lob"));
  }

  public boolean setsIdentity() {
    return columns.stream().anyMatch(each -> each.field().origin() == Description.Origin.IDENTITY);
  }

  /** The columns of an update's source: those of the rows, then the version found, if any. */
  public List<StoredColumn> sourceColumns() {
    return Stream.concat(columns.stream(), table.version().stream()).toList();
  }

  /** A row's value in one of the {@link #sourceColumns}. */
  public @Nullable String value(int row, int column) {
    return column < columns.size() ? rows.get(row).get(column) : versions.get(row);
  }
}
