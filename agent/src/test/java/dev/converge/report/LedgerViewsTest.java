package dev.converge.report;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.converge.ledger.Counts;
import dev.converge.ledger.Discrepancy.Status;
import dev.converge.ledger.Execution;
import dev.converge.ledger.Execution.State;
import dev.converge.ledger.Executions;
import dev.converge.ledger.Ledger;
import dev.converge.message.Plan;
import dev.converge.record.Key;
import dev.converge.testkit.Servers;
import dev.converge.testkit.TestDatabase;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

@ParameterizedClass
@ValueSource(strings = {"sqlite", "postgres"})
class LedgerViewsTest {
  @Parameter String engine;
  private TestDatabase database;
  private Ledger ledger;

  @BeforeEach
  void open(@TempDir Path directory) {
    if (engine.equals("sqlite")) {
      database = TestDatabase.sqlite(directory.resolve("ledger.db"));
      ledger = Ledger.inDirectory(directory);
    } else {
      database = Servers.postgres().newDatabase();
      HikariDataSource pool = new HikariDataSource();
      pool.setJdbcUrl(database.url());
      pool.setUsername(database.user());
      pool.setPassword(database.password());
      pool.setMaximumPoolSize(2);
      ledger = Ledger.inDatabase(pool);
    }
  }

  @AfterEach
  void close() {
    ledger.close();
  }

  @Test
  void viewsUnpackPlansAndEvidence() {
    Execution execution = Ledgers.mixed(ledger);
    Ledgers.save(ledger, execution, Ledgers.changed(Key.of("n4"), Status.RESHARED, "a\0b", ""));

    assertThat(
            lines(
                "SELECT id, depth, table_condition, narrowed_by, shares, compared FROM executions"))
        .containsExactly("[e1, content, active=true, null, [\"s1\",\"s2\"], 500000]");
    assertThat(
            lines(
                "SELECT record_key, table_name, kind, target_version FROM discrepancies WHERE differing_columns LIKE '%state%'"))
        .containsExactlyInAnyOrder(
            "[a1\u001fx, incident, changed, 7]", "[n4, incident, changed, 7]");
    assertThat(lines("SELECT record_key, round, reason FROM unresolved_keys"))
        .containsExactly("[m2, 2, due is not a date]");
  }

  @Test
  void onlyAConvergedCompareOrAuditIsAProof() {
    Ledgers.save(ledger, Ledgers.execution("old", "incident", State.CONVERGED, 0));
    Ledgers.save(ledger, Ledgers.execution("proof", "incident", State.CONVERGED, 1));
    Ledgers.save(ledger, Ledgers.execution("wrong", "incident", State.DIFFERENT, 2));
    Ledgers.save(
        ledger,
        Ledgers.execution(
            "count",
            "incident",
            State.CONVERGED,
            3,
            Ledgers.plan(Plan.Kind.CHECK, 1),
            Counts.ZERO));
    Ledgers.save(ledger, Ledgers.execution("busy", "incident", State.RUNNING, 4));

    assertThat(TableStanding.all(ledger))
        .extracting(table -> table.proof().id() + " then " + table.outcome().id())
        .containsExactly("proof then wrong");
  }

  @Test
  void listsAreFilteredAndPagedWithoutLosingTies() {
    ledger.write(
        books ->
            IntStream.range(0, 450)
                .forEach(
                    i ->
                        books
                            .executions()
                            .save(
                                Ledgers.execution("e" + i, "incident", State.CONVERGED, i / 300))));
    Ledgers.save(ledger, Ledgers.execution("new", "problem", State.PENDING_RESPONSE, 9));

    assertThat(ids(Executions.Filter.ANY, 1_000))
        .hasSize(451)
        .doesNotHaveDuplicates()
        .startsWith("new");
    assertThat(ids(Executions.Filter.ANY, 201)).hasSize(201);
    assertThat(ids(new Executions.Filter("problem", null, null), 9)).containsExactly("new");
    assertThat(ids(new Executions.Filter(null, State.PENDING_RESPONSE, null), 9))
        .containsExactly("new");
    assertThat(ids(new Executions.Filter(null, null, "postgres"), 1_000)).hasSize(450);
  }

  private List<String> ids(Executions.Filter filter, int most) {
    List<String> ids = new ArrayList<>();
    new Reports(ledger).latest(filter, most).forEach(execution -> ids.add(execution.id()));
    return ids;
  }

  private List<String> lines(String query) {
    return database.rows(query).stream().map(row -> row.values().toString()).toList();
  }
}
