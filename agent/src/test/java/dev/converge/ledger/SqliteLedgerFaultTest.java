package dev.converge.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.converge.loop.Rig;
import dev.converge.status.OutageException;
import dev.converge.testkit.AgentProcess;
import dev.converge.testkit.TestDatabase;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Faults of SQLite's driver, which can believe in a transaction that the database does not have.
 */
class SqliteLedgerFaultTest {
  private Ledger ledger;
  private TestDatabase database;

  @BeforeEach
  void open(@TempDir Path directory) {
    ledger = Ledger.inDirectory(directory, LedgerTest.CLOCK);
    database = TestDatabase.sqlite(Ledger.fileIn(directory));
    put("first");
  }

  @AfterEach
  void close() {
    ledger.close();
  }

  /** A full disk does that too. */
  @Test
  void transactionsAreWholeAfterOneThatSqliteRolledBack() {
    database.execute(
        "CREATE TRIGGER refuse BEFORE INSERT ON source_position WHEN NEW.name = 'refused' BEGIN SELECT RAISE(ROLLBACK, 'full'); END");

    assertThatThrownBy(() -> put("refused")).isInstanceOf(OutageException.class);
    assertTransactionsAreWhole();
  }

  @Test
  @Tag("slow")
  void transactionsAreWholeAfterOneThatNeverGotTheLock() throws SQLException {
    try (Connection other = database.connect();
        Statement statement = other.createStatement()) {
      statement.execute("BEGIN IMMEDIATE");
      assertThatThrownBy(() -> put("locked out")).isInstanceOf(OutageException.class);
    }
    assertTransactionsAreWhole();
  }

  @Test
  void unusableTemporaryDirectoryIsNamedAsTheCause(@TempDir Path home) {
    String option = "-Dorg.sqlite.tmpdir=" + home.resolve("absent");
    try (Rig rig = new Rig(home).subscribe(TestDatabase.sqlite(home.resolve("mirror.db")), "");
        AgentProcess command = AgentProcess.start(rig.conf(), option, "executions")) {
      assertThat(command.waitFor()).isEqualTo(3);
      assertThat(command.log()).contains("temporary directory", "noexec");
    }
  }

  private void assertTransactionsAreWhole() {
    assertThatThrownBy(
            () ->
                ledger.write(
                    stores -> {
                      stores.positions().put("q", "undone", "1");
                      throw new IllegalStateException("half way");
                    }))
        .hasMessage("half way");
    put("last");
    assertThat(database.rows("SELECT name FROM source_position ORDER BY name"))
        .extracting(row -> row.get("name"))
        .containsExactly("first", "last");
  }

  private void put(String name) {
    ledger.write(stores -> stores.positions().put("q", name, "1"));
  }
}
