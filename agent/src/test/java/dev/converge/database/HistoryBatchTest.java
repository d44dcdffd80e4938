package dev.converge.database;

import static dev.converge.database.Histories.commit;
import static dev.converge.database.Histories.stamped;
import static dev.converge.database.Mirror.row;
import static dev.converge.database.Mirror.upsert;
import static org.assertj.core.api.Assertions.assertThat;

import dev.converge.table.write.Change;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A batch of many updates gives each row the history that it would get alone. */
class HistoryBatchTest {
  private static final int FIRST_PLAIN = 10;
  private static final int ROWS = 60;

  @TempDir Path scratch;

  @ParameterizedTest
  @EnumSource
  void unusualUpdatesAmongPlainOnesKeepTheirRules(Engine engine) {
    try (Mirror mirror = engine.open(scratch)) {
      SqlTarget target = withOldRows(mirror);
      commit(target, delete(0, 15), change(1, 15, 2, "mid"));
      mirror.sql(
          "INSERT INTO t VALUES (0, 1, 'typed', 7)", "INSERT INTO t VALUES (-1, 1, 'typed', 7)");

      commitBeforePlainUpdates(
          target,
          change(-1, 20, 2, "new"),
          change(0, 20, 2, "new"),
          change(1, 20, 3, "new"),
          change(2, 20, 1, "old"),
          change(3, 20, 1, "new"),
          change(4, 10, 2, "new"),
          change(5, 5, 2, "new"),
          stamped(20, upsert("t", row("id", "6", "sys_mod_count", "2", "a", "new"))),
          change(7, 20, 2, "mid"),
          change(7, 21, 3, "new"),
          change(8, 20, 0, "new"),
          delete(9, 20));

      List<String> expected =
          new ArrayList<>(
              List.of(
                  "-1:new:7 20..",
                  "0:old:7 10..15",
                  "0:new:7 20..",
                  "1:old:7 10..15",
                  "1:mid:7 15..20",
                  "1:new:7 20..",
                  "2:old:7 10..",
                  "3:old:7 10..20",
                  "3:new:7 20..",
                  "4:old:7 10..10.000001",
                  "4:new:7 10.000001..",
                  "5:old:7 10..now",
                  "5:new:7 now..",
                  "6:old:7 10..20",
                  "6:new:7 20..",
                  "7:old:7 10..20",
                  "7:mid:7 20..21",
                  "7:new:7 21..",
                  "8:old:7 10..",
                  "9:old:7 10..20"));
      expected.addAll(plainHistories());
      assertThat(Histories.read(mirror, "t_history", "id", "a", "b")).isEqualTo(expected);
    }
  }

  @Test
  void updateEndsNoOtherRowsStateInAPartitionedHistory() {
    try (Mirror mirror = Engine.POSTGRES.open(scratch)) {
      withOldRows(mirror);
      mirror.sql(
          "ALTER TABLE t_history RENAME TO former",
          "CREATE TABLE t_history (LIKE former INCLUDING ALL) PARTITION BY RANGE (id)",
          "CREATE TABLE low PARTITION OF t_history FOR VALUES FROM (0) TO (10)",
          "CREATE TABLE high PARTITION OF t_history DEFAULT",
          "INSERT INTO t_history SELECT * FROM former");

      commitBeforePlainUpdates(Histories.target(mirror, Histories.ON));

      List<String> expected = new ArrayList<>();
      IntStream.range(0, FIRST_PLAIN).forEach(id -> expected.add(id + ":old:7 10.."));
      expected.addAll(plainHistories());
      assertThat(Histories.read(mirror, "t_history", "id", "a", "b")).isEqualTo(expected);
    }
  }

  private static SqlTarget withOldRows(Mirror mirror) {
    mirror.sql("CREATE TABLE t (id int PRIMARY KEY, sys_mod_count int, a varchar(9), b int)");
    SqlTarget target = Histories.target(mirror, Histories.ON);
    commit(target, changes(0, 10, 1, "old").toArray(Change[]::new));
    return target;
  }

  private static void commitBeforePlainUpdates(SqlTarget target, Change... unusual) {
    commit(
        target,
        Stream.concat(Stream.of(unusual), changes(FIRST_PLAIN, 20, 2, "new"))
            .toArray(Change[]::new));
  }

  private static List<String> plainHistories() {
    List<String> lines = new ArrayList<>();
    for (int id = FIRST_PLAIN; id < ROWS; id++) {
      lines.addAll(List.of(id + ":old:7 10..20", id + ":new:7 20.."));
    }
    return lines;
  }

  private static Stream<Change> changes(int firstId, int second, int version, String value) {
    return IntStream.range(firstId, ROWS).mapToObj(id -> change(id, second, version, value));
  }

  private static Change delete(int id, int second) {
    return stamped(second, Change.of("t", Change.Action.DELETE, row("id", "" + id), null));
  }

  private static Change change(int id, int second, int version, String value) {
    return stamped(
        second,
        upsert("t", row("id", "" + id, "sys_mod_count", "" + version, "a", value, "b", "7")));
  }
}
