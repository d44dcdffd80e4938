package dev.converge.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class IncidentsTest {
  private final Incidents incidents = new Incidents(7);

  @Test
  void recordsHaveTheSizeThatTheBenchmarkStates() {
    double bytes =
        IntStream.range(0, 1_000)
            .map(index -> Incidents.xml("incident", incidents.record(index)).getBytes(UTF_8).length)
            .average()
            .orElseThrow();
    assertThat(bytes).isBetween(4_000.0, 5_000.0);
    assertThat(incidents.record(0)).hasSizeBetween(88, 92);
  }

  @Test
  void newVersionKeepsTheKeyAndChangesTheText() {
    assertThat(incidents.record(3, 2))
        .isEqualTo(new Incidents(7).record(3, 2))
        .containsEntry("sys_id", incidents.record(3).get("sys_id"))
        .doesNotContainEntry("short_description", incidents.record(3).get("short_description"));
  }

  @Test
  void loadedTableHoldsTheRecords() {
    TestDatabase database = Servers.postgres().newDatabase();
    incidents.load(database, "incident", 200);

    var rows = database.rows("SELECT coalesce(description, '') AS d FROM incident ORDER BY number");
    assertThat(rows.stream().map(row -> row.get("d")))
        .isEqualTo(
            IntStream.range(0, 200)
                .mapToObj(index -> incidents.record(index).get("description"))
                .toList());
  }
}
