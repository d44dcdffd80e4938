package dev.converge.database;

import static dev.converge.database.Histories.commit;
import static dev.converge.database.Histories.stamped;
import static dev.converge.database.Mirror.row;
import static dev.converge.database.Mirror.upsert;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.converge.database.connection.DatabaseSettings;
import dev.converge.table.write.Change;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIf;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A history stays equal to its table under cascades, native types and replays. */
class HistoryFidelityTest {
  @TempDir Path scratch;

  @ParameterizedTest
  @EnumSource
  void updateThatCascadesIsRecordedInEveryTableThatItReaches(Engine engine) {
    try (Mirror mirror = engine.open(scratch)) {
      mirror.sql(
          "CREATE TABLE land (id int PRIMARY KEY, code varchar(9) NOT NULL UNIQUE)",
          "CREATE TABLE town (land varchar(9), name varchar(9), PRIMARY KEY (land, name), FOREIGN KEY (land) REFERENCES land (code) ON UPDATE CASCADE)",
          "CREATE TABLE road (id int PRIMARY KEY, land varchar(9), town varchar(9), FOREIGN KEY (land, town) REFERENCES town (land, name) ON UPDATE SET NULL)");
      SqlTarget target = Histories.target(mirror, Histories.ON);
      commit(
          target,
          stamped(1, upsert("land", row("id", "1", "code", "old"))),
          stamped(1, upsert("town", row("land", "old", "name", "a"))),
          stamped(1, upsert("road", row("id", "7", "land", "old", "town", "a"))));
      commit(target, stamped(2, upsert("land", row("id", "1", "code", "new"))));

      assertThat(Histories.read(mirror, "town_history", "land"))
          .containsExactly("new 2..", "old 1..2");
      assertThat(Histories.read(mirror, "road_history", "id", "land"))
          .containsExactly("7:old 1..2", "7:null 2..");
    }
  }

  @Test
  void eachSchemaHasItsOwnHistoriesAndCascadesCrossThem() {
    try (Mirror mirror = Engine.POSTGRES.open(scratch)) {
      mirror.sql(
          "CREATE SCHEMA sales",
          "CREATE TABLE land (id int PRIMARY KEY)",
          "CREATE TABLE sales.land (id int PRIMARY KEY, home int REFERENCES public.land ON DELETE CASCADE)",
          "CREATE TABLE town (id int PRIMARY KEY, land int REFERENCES sales.land ON DELETE SET NULL)");
      DatabaseSettings both =
          mirror.laidOut(DatabaseSettings.Layout.DEFAULT.withSchemas(List.of("sales"), false));
      SqlTarget target = mirror.target(Histories.task(both, Histories.ON));
      commit(
          target,
          stamped(1, upsert("land", row("id", "1"))),
          stamped(1, upsert("sales.land", row("id", "2", "home", "1"))),
          stamped(1, upsert("town", row("id", "3", "land", "2"))));
      commit(target, stamped(2, Change.of("land", Change.Action.DELETE, row("id", "1"), null)));

      assertThat(Histories.read(mirror, "sales].[land_history", "id")).containsExactly("2 1..2");
      assertThat(Histories.read(mirror, "town_history", "id", "land"))
          .containsExactly("3:2 1..2", "3:null 2..");
      assertThat(mirror.source(both).tables())
          .containsExactlyInAnyOrder("land", "sales.land", "town");
    }
  }

  @Test
  void mySqlAppendsStatesUnderACounterThatQueriesDoNotShow() {
    try (Mirror mirror = Engine.MARIADB.open(scratch)) {
      mirror.sql("CREATE TABLE job (id int AUTO_INCREMENT PRIMARY KEY, converge_state text)");
      for (String id : List.of("2", "1")) {
        commit(
            Histories.target(mirror, Histories.ON),
            stamped(1, upsert("job", row("id", id, "converge_state", "new"))),
            stamped(2, upsert("job", row("id", id, "converge_state", "done"))));
      }

      List<Map<String, String>> states =
          mirror.database.rows("SELECT * FROM job_history ORDER BY converge_state");
      assertThat(states)
          .extracting(state -> state.get("id") + " " + state.get("source_converge_state"))
          .containsExactly("2 new", "2 done", "1 new", "1 done");
      assertThat(states.get(0))
          .containsOnlyKeys("id", "source_converge_state", "valid_from", "valid_to");
      assertThatThrownBy(() -> mirror.sql("INSERT INTO job_history SELECT * FROM job_history"))
          .hasStackTraceContaining("Duplicate entry");
    }
  }

  @Test
  void historyHasItsTablesNativeTypesUntilThoseChange() {
    try (Mirror mirror = Engine.POSTGRES.open(scratch)) {
      mirror.sql(
          "CREATE TABLE host (id uuid PRIMARY KEY, doc jsonb, address inet, ports int[], seen timestamptz)");
      SqlTarget target = Histories.target(mirror, Histories.ON);
      String id = "00000000-0000-0000-0000-00000000000a";
      Change change =
          upsert(
              "host",
              row(
                  "id",
                  id,
                  "doc",
                  "{\"b\":1.50,\"a\":2}",
                  "address",
                  "10.0.0.1",
                  "ports",
                  "{1,2}",
                  "seen",
                  "2020-01-01 00:00:00"));
      commit(target, stamped(1, change));
      commit(target, stamped(2, change));
      assertThat(
              Engine.lines(
                  mirror,
                  "SELECT h.doc ->> 'b' AS b, pg_typeof(h.seen) FROM host JOIN host_history h USING (id, doc, address, ports)"))
          .containsExactly("1.50|timestamp with time zone");

      mirror.sql("ALTER TABLE host ALTER id TYPE text, ALTER address TYPE text");
      commit(
          Histories.target(mirror, Histories.ON),
          stamped(3, upsert("host", row("id", id, "address", "unknown"))),
          stamped(3, upsert("host", row("id", "plain"))));
      assertThat(Histories.read(mirror, "host_history", "id", "address"))
          .containsExactly(id + ":10.0.0.1/32 1..3", id + ":unknown 3..", "plain:null 3..");
    }
  }

  @Test
  @DisabledIf("dev.converge.testkit.MariaDb#isMySql")
  void historyHasMariaDbsNativeTypes() {
    try (Mirror mirror = Engine.MARIADB.open(scratch)) {
      mirror.sql("CREATE TABLE host (id uuid PRIMARY KEY, n int)");
      SqlTarget target = Histories.target(mirror, Histories.ON);
      String id = "00000000-0000-0000-0000-00000000000a";
      commit(target, stamped(1, upsert("host", row("id", id, "n", "1"))));
      commit(target, stamped(2, upsert("host", row("id", id, "n", "2"))));

      assertThat(Histories.read(mirror, "host_history", "id", "n"))
          .containsExactly(id + ":1 1..2", id + ":2 2..");
      assertThat(mirror.database.rows("SHOW COLUMNS FROM host_history").get(0))
          .containsEntry("Type", "uuid");
    }
  }

  @Test
  void replayOfUnstampedRecordsAroundAStampedDeleteEndsInTheLastState() {
    try (Mirror mirror = Engine.SQLITE.open(scratch)) {
      SqlTarget target = Histories.target(mirror, Histories.ON);
      List<Change> run =
          List.of(
              upsert("a", 5, "state", "old", "note", "gone"),
              stamped(5, Mirror.delete("a")),
              stamped(7, upsert("a", 0, "state", "back")),
              stamped(9, upsert("a", 1, "state", "last")));
      run.forEach(change -> commit(target, change));
      List<String> history = Histories.read(mirror, "incident_history", "sys_id", "state", "note");
      run.forEach(change -> commit(target, Histories.redelivered(change)));

      assertThat(mirror.stored("a")).containsEntry("state", "last").containsEntry("note", null);
      assertThat(Histories.read(mirror, "incident_history", "sys_id", "state", "note"))
          .isEqualTo(history);
    }
  }
}
