package dev.converge.database.read;

import dev.converge.database.model.StoredColumn;
import dev.converge.record.Row;
import dev.converge.record.TableSchema;
import dev.converge.record.value.ColumnType;
import dev.converge.table.PageResult;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads ordered pages, each sized by the rows of its table's last one. Any thread may use it. */
public final class PageReader {
  private static final int PAGE_ROWS = 10_000;
  private static final int FIRST_PAGE_ROWS = 1_000;

  // Rows to request for a page. Some drivers fetch them all, even past the page's byte limit.
  private final Map<TableSchema, Integer> pageRows = new ConcurrentHashMap<>();

  public PageResult read(
      SizeLimitedQuery query, TableSchema schema, List<StoredColumn> order, Consumer<Row> sink)
      throws SQLException {
    int maxRows = pageRows.getOrDefault(schema, FIRST_PAGE_ROWS);
    PageCollector page = new PageCollector(order.get(0), maxRows, sink);
    query.readOrdered(order, maxRows, page);
    if (page.resumeAfter == null) {
      return new PageResult(null, query.visibility());
    }
    long rowsThatFit = (long) page.rows * SizeLimitedQuery.PAGE_BYTES / (page.bytes + 1);
    pageRows.put(schema, (int) Math.min(PAGE_ROWS, rowsThatFit + 1));
    List<String> names = order.stream().map(StoredColumn::name).toList();
    return new PageResult(RowQuery.keyOf(page.resumeAfter, names), query.visibility());
  }

  /** Passes rows on until they fill a page. */
  private static final class PageCollector implements SizeLimitedQuery.OrderedSink {
    private final StoredColumn firstOrderColumn;
    private final int maxRows;
    private final Consumer<Row> sink;
    private int rows;
    private long bytes;
    private @Nullable Row lastValid;

    /** The row after which the next page begins, once this one is full. */
    private @Nullable Row resumeAfter;

    PageCollector(StoredColumn firstOrderColumn, int maxRows, Consumer<Row> sink) {
      this.firstOrderColumn = firstOrderColumn;
      this.maxRows = maxRows;
      this.sink = sink;
    }

    @Override
    public boolean accept(Row position, @Nullable Row row) {
      if (row != null) {
        sink.accept(row);
      }
      bytes += Math.max(position.bytes().length, row == null ? 0 : row.bytes().length);
      lastValid = isValidBound(position) ? position : lastValid;
      if (++rows == maxRows || bytes >= SizeLimitedQuery.PAGE_BYTES) {
        resumeAfter = lastValid == null ? position : lastValid;
      }
      return resumeAfter == null;
    }

    /** MySQL and SQLite can store invalid dates, and a query cannot resume from one. */
    private boolean isValidBound(Row position) {
      return (firstOrderColumn.type() != ColumnType.TIMESTAMP
              && firstOrderColumn.type() != ColumnType.DATE)
          || firstOrderColumn
              .type()
              .isCanonical(String.valueOf(position.get(firstOrderColumn.name())));
    }
  }
}
