package dev.converge.database.postgres.bulk;

import dev.converge.database.dialect.ConnectionSetup;
import dev.converge.database.sql.JdbcSession;
import dev.converge.database.sql.SqlStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.BaseStatement;
import org.postgresql.core.Field;
import org.postgresql.core.Query;
import org.postgresql.core.QueryExecutor;
import org.postgresql.core.ResultCursor;
import org.postgresql.core.ResultHandlerBase;
import org.postgresql.core.Tuple;

/**
 * A cursor that sends many FETCH statements at once, and reads each answer as it arrives. JDBC
 * would keep all the answers in memory, so this goes through the driver's own executor.
 */
public final class PipelinedCursor implements ConnectionSetup.Cursor {
  private static final String NAME = "converge_scan";
  private static final int FIRST_FETCHES = 8;

  /** The driver would wait for the answers to many more before it sent the rest. */
  private static final int MOST_FETCHES = 128;

  private final BaseConnection connection;
  private int fetches = FIRST_FETCHES;

  private PipelinedCursor(BaseConnection connection) {
    this.connection = connection;
  }

  public static PipelinedCursor open(JdbcSession session, SqlStatement query) throws SQLException {
    // An earlier cursor of the transaction has the same name.
    session.update(
        new SqlStatement("CLOSE ALL; DECLARE " + NAME + " NO SCROLL CURSOR FOR ").add(query));
    return new PipelinedCursor(session.connection().unwrap(BaseConnection.class));
  }

  @Override
  public boolean fetch(int rowsPerPart, ConnectionSetup.PartHandler parts) throws SQLException {
    QueryExecutor executor = connection.getQueryExecutor();
    Query query =
        executor.createSimpleQuery(
            ("FETCH " + rowsPerPart + " FROM " + NAME + ";").repeat(fetches));
    try (Statement statement = connection.createStatement()) {
      Answers answers = new Answers(statement.unwrap(BaseStatement.class), parts);
      executor.execute(
          query,
          null,
          answers,
          0,
          0,
          QueryExecutor.QUERY_ONESHOT | QueryExecutor.QUERY_NO_BINARY_TRANSFER);
      boolean wasFull = answers.rows == (long) rowsPerPart * fetches;
      fetches = Math.min(MOST_FETCHES, fetches * 4);
      return wasFull;
    }
  }

  /** It keeps a fault until all the answers are read, or the connection could not be used again. */
  private static final class Answers extends ResultHandlerBase {
    private final BaseStatement statement;
    private final ConnectionSetup.PartHandler parts;
    private long rows;
    private @Nullable RuntimeException fault;

    Answers(BaseStatement statement, ConnectionSetup.PartHandler parts) {
      this.statement = statement;
      this.parts = parts;
    }

    @Override
    public void handleResultRows(
        Query query, Field[] fields, List<Tuple> tuples, @Nullable ResultCursor cursor) {
      rows += tuples.size();
      if (fault == null && getException() == null && !tuples.isEmpty()) {
        try (ResultSet part = statement.createDriverResultSet(fields, tuples)) {
          parts.handle(part);
        } catch (SQLException e) {
          handleError(e);
        } catch (RuntimeException e) {
          fault = e;
        }
      }
    }

    @Override
    public void handleWarning(SQLWarning warning) {}

    @Override
    public void handleCompletion() throws SQLException {
      if (fault != null) {
        throw fault;
      }
      super.handleCompletion();
    }
  }
}
