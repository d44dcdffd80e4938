package dev.converge.database.dialect;

import java.sql.SQLException;

/** A database's fastest way to write many rows. The defaults are the driver's batches. */
public interface Bulk {
  /** Inserts the rows, and gives the number that went in. */
  default long insert(Session session, Batch batch) throws SQLException {
    return Statements.insert(session, batch);
  }

  /** Updates each row that is still at the version found, and gives the number of those. */
  default long update(Session session, Batch batch) throws SQLException {
    return Statements.update(session, batch);
  }
}
