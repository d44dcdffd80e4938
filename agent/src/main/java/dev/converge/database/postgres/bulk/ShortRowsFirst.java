package dev.converge.database.postgres.bulk;

import dev.converge.database.model.StoredTable;
import dev.converge.database.sql.JdbcSession;
import dev.converge.database.sql.LongColumns;
import dev.converge.database.sql.Projection;
import dev.converge.database.sql.SqlStatement;
import java.sql.SQLException;

/**
 * A scan that gives the rows with no long value first, and just as they are stored. A cursor has to
 * rebuild every row whose select list has an expression, which takes a sixth of the server's time.
 *
 * <p>The first pass notes in a setting of the transaction that it left a row out. Only then does
 * the second pass run, which gives those rows without their long values. They are one statement, so
 * they see the same rows.
 */
public final class ShortRowsFirst {
  private static final String SETTING = "'converge.long_rows'";

  private ShortRowsFirst() {}

  /** Other kinds of table may be read in several parts at once, so that the passes overlap. */
  public static boolean suits(JdbcSession session, StoredTable table) throws SQLException {
    return !session
        .strings("SELECT 1 FROM pg_class WHERE oid = ?::regclass AND relkind = 'r'", table.sql())
        .isEmpty();
  }

  public static SqlStatement scan(Projection projection, StoredTable table, SqlStatement where) {
    LongColumns longColumns = projection.longColumns();
    String isLong =
        "GREATEST(%s) > %s"
            .formatted(String.join(", ", longColumns.lengths().values()), longColumns.longest());
    return projection
        .selectWholeFrom()
        .add(table.ownRows() + " WHERE ")
        .add(where)
        .add(
            " AND CASE WHEN %s THEN set_config(%s, 'on', true) IS NULL ELSE true END"
                .formatted(isLong, SETTING))
        .add(" UNION ALL ")
        .add(projection.select(table, where))
        .add(" AND current_setting(%s, true) = 'on' AND %s".formatted(SETTING, isLong));
  }
}
