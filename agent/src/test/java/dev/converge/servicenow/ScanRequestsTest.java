package dev.converge.servicenow;

import static dev.converge.loop.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.converge.record.Key;
import dev.converge.record.Row;
import dev.converge.table.KeyRange;
import dev.converge.table.PageResult;
import dev.converge.table.Selection;
import dev.converge.table.Source;
import dev.converge.table.Visibility;
import dev.converge.testkit.servicenow.Records;
import dev.converge.testkit.servicenow.StandIn;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What scans and look-ups ask of an instance, with pages of 20 rows and long pages of 200. */
class ScanRequestsTest {
  private final StandIn standIn = StandIn.start(1).withTasks(450);
  private final Records records = standIn.records();
  private final Source source = sourceOf(standIn);
  private final Selection tasks = Fixtures.select(source, "task", "");
  private final Selection versions = Selection.of(tasks.schema().keyAndVersion());
  private final List<String> all = records.ids("task", "ORDERBYsys_id");
  private final List<String> seen = new ArrayList<>();
  private final Consumer<Row> sink = row -> seen.add(row.get("sys_id"));

  private static Source sourceOf(StandIn instance) {
    return Instances.source(
        new InstanceSettings(
            instance.address(), Fixtures.BASIC, null, 10_000, 4, 20, 200, Map.of()),
        Clock.systemUTC());
  }

  @AfterEach
  void stop() {
    standIn.close();
  }

  @Test
  void versionsComeInLongPagesOfWhichOnlyTheFirstAndLastAreCounted() {
    standIn.takeRequests();

    assertThat(source.scan(versions, KeyRange.ALL, sink)).isEqualTo(Visibility.COMPLETE);

    assertThat(seen).isEqualTo(all);
    assertThat(standIn.takeRequests())
        .allMatch(request -> request.contains("sysparm_limit=200&"))
        .extracting(request -> request.contains("sysparm_no_count"))
        .containsExactly(false, true, false);
  }

  @Test
  void pagesOfARangeNeedNoRequestToProveItsEnd() {
    standIn.takeRequests();

    for (KeyRange rest = new KeyRange(null, Key.of(all.get(64))); rest != null; ) {
      PageResult page = source.page(tasks, tasks.schema().key(), rest, sink);
      assertThat(page.visibility()).isEqualTo(Visibility.COMPLETE);
      rest = page.resumeAfter() == null ? null : rest.restAfter(page.resumeAfter());
    }

    assertThat(seen).isEqualTo(all.subList(0, 65));
    assertThat(standIn.takeRequests())
        .extracting(request -> request.contains("sysparm_no_count"))
        .containsExactly(false, true, true, false);
  }

  @Test
  void countBeforeASplitSparesItsRequests() {
    assertThat(source.countBeforeSplit(tasks)).isEqualTo(450);
    standIn.takeRequests();

    assertThat(source.split(tasks, 8)).hasSize(8);

    assertThat(standIn.takeRequests()).noneMatch(request -> request.contains("/stats/"));
  }

  @ParameterizedTest
  @CsvSource({"450, 4", "1000, 8"})
  void versionsAreSplitBeyondTheConnectionsOnlyIfThatCostsNoRequests(int rows, int ranges) {
    try (StandIn sized = StandIn.start(1).withTasks(rows);
        Source other = sourceOf(sized)) {
      assertThat(other.split(versions, 8)).hasSize(ranges);
    }
  }

  @ParameterizedTest
  @CsvSource({"0, 230", "150, 350", "190, 195", "449, 450", "90, 450", "0, 450"})
  void hiddenRowsEndNoLongPageAndAreNoticed(int from, int to) {
    Set<String> hidden = Set.copyOf(all.subList(from, to));
    standIn.quirks().hide(row -> hidden.contains(row.get("sys_id")));

    assertThat(source.scan(versions, KeyRange.ALL, sink).incompleteReason()).contains("hide rows");
    assertThat(seen).isEqualTo(all.stream().filter(id -> !hidden.contains(id)).toList());
  }

  @Test
  void quotaThatCancelsLongPagesIsNotMetAgainSoon() {
    // About 100 rows.
    standIn.quirks().cancelAbove(6_500);
    standIn.takeRequests();

    assertThat(source.scan(versions, KeyRange.ALL, sink)).isEqualTo(Visibility.COMPLETE);

    assertThat(seen).isEqualTo(all);
    assertThat(standIn.takeRequests())
        .filteredOn(request -> request.matches(".*sysparm_limit=\\d{3}&.*"))
        .hasSize(1);
  }

  @Test
  void consecutiveIdsAreDividedEvenlyToo() {
    IntStream.range(0, 400)
        .forEach(i -> records.insert("sys_user", Map.of("sys_id", "%032x".formatted(i))));
    Selection users = Fixtures.select(source, "sys_user", "");

    List<KeyRange> ranges = source.split(users, 8);

    assertThat(ranges).hasSize(8);
    for (KeyRange range : ranges) {
      int before = seen.size();
      source.scan(users, range, sink);
      assertThat(seen.size() - before).isBetween(49, 52);
    }
    assertThat(seen).isEqualTo(records.ids("sys_user", "ORDERBYsys_id"));
  }

  @Test
  void piecesOfALookUpAreAskedForTogether() {
    CountDownLatch asked = new CountDownLatch(2);
    standIn
        .quirks()
        .beforeEachRequest(
            request -> {
              asked.countDown();
              eventually(() -> assertThat(asked.getCount()).isZero());
            });

    assertThat(source.lookUp(versions, Fixtures.keys(all.subList(0, 200)), sink))
        .isEqualTo(Visibility.COMPLETE);

    assertThat(seen).containsExactlyInAnyOrderElementsOf(all.subList(0, 200));
    assertThat(standIn.mostInFlight()).isEqualTo(2);
  }

  @Test
  void warmUpIsUsedOnlyOnceAndAClosedSourceLeavesNoThread() {
    Set<Thread> before = selectors();
    Source other = Instances.source(Fixtures.settings(standIn), Clock.systemUTC());
    other.warmUp(List.of("task"));
    standIn.takeRequests();

    other.connect();
    assertThat(other.schema("task")).contains(tasks.schema());
    assertThat(standIn.takeRequests()).isEmpty();
    assertThat(selectors()).anyMatch(thread -> !before.contains(thread));
    other.close();
    eventually(() -> assertThat(before).containsAll(selectors()));
    other.connect();
    assertThat(standIn.takeRequests()).hasSize(1);
    records.addField("task", "u_new");
    assertThat(other.schema("task").orElseThrow().fields().names()).contains("u_new");
  }

  private static Set<Thread> selectors() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().endsWith("SelectorManager"))
        .collect(Collectors.toSet());
  }
}
