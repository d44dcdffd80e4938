package dev.converge.servicenow;

import static dev.converge.loop.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.converge.testkit.servicenow.Records;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What related tables cost an instance follows the mirrored rows, and not the instance's size. */
class RelatedRequestsTest extends InstanceMirrorTestBase {
  /** The rows that the instance has sent, by id, with or without all of their fields. */
  private final Set<String> fetched = ConcurrentHashMap.newKeySet();

  @Test
  void wholeTableTakesAboutOneRequestForEachThousandRows() {
    standIn.withTasks(5_000);
    for (String id : records.ids("task", "")) {
      note(id);
      note(id);
    }
    sharing("<table name='incident' journal='true'/>");
    standIn.takeRequests();

    run(0, "share");
    List<String> ofShare = requestsForRows();
    List<String> results = run(0, "compare");

    assertThat(results)
        .containsExactly(
            "incident converged compared=3000", "sys_journal_field converged compared=6000");
    // The 10,000 notes all name the table task. Each range ends with a short page and its count.
    assertThat(ofShare).hasSizeLessThan(50);
    assertThat(requestsForRows()).hasSizeLessThan(50);
  }

  @Test
  void conditionNarrowsTheRead() {
    standIn.withTasks(2_000);
    records.ids("task", "").forEach(this::note);
    List<String> ours = records.ids("incident", "priority=1");
    String file = records.attach("incident", ours.get(0), "ours", new byte[9]);
    records.attach("incident", first("incident", "priority=2"), "other", new byte[9]);
    watchRelatedRows();
    sharing("<table name='incident' condition='priority=1' journal='true' attachments='true'/>");

    run(0, "share");
    run(0, "compare", "--depth", "content");

    assertThat(column("SELECT element_id FROM sys_journal_field"))
        .containsExactlyInAnyOrderElementsOf(ours);
    assertThat(mirrored("sys_attachment")).containsExactly(file);
    assertThat(fetched).hasSize(ours.size() + 2);
  }

  @Test
  void smallTableIsNotLookedForAmongTheNotesOfAllTasks() {
    records.define("u_rare", "task");
    note(records.insert("u_rare", Map.of()));
    for (int i = 0; i < 5_000; i++) {
      note("of another task");
    }
    watchRelatedRows();
    sharing("<table name='u_rare' journal='true'/>");

    run(0, "share");

    assertThat(mirror.count("sys_journal_field")).isEqualTo(1);
    assertThat(fetched).hasSizeLessThanOrEqualTo(1_001);
  }

  @Test
  void tableOfHundredsOfClassesReadsOnlyItsOwnFilesAndDeletes() {
    records.define("cmdb_ci", null, Records.audited("sys_class_name:sys_class_name"));
    for (int i = 0; i < 459; i++) {
      records.define("cmdb_ci_of_some_kind_" + i, "cmdb_ci");
    }
    String loaded = attachToNew("cmdb_ci_of_some_kind_0");
    attachToNew("incident");
    watchRelatedRows();
    sharing(
        POLLING
            + "<table name='cmdb_ci' attachments='true' poll='sys_updated_on' audit_deletes='true'/>");
    eventually(() -> assertThat(mirrored("sys_attachment")).containsExactly(loaded));

    attachToNew("incident");
    String polled = attachToNew("cmdb_ci_of_some_kind_99");
    records.delete("cmdb_ci", first("cmdb_ci_of_some_kind_0", ""));

    eventually(
        () ->
            assertThat(column("SELECT sys_attachment FROM sys_attachment_doc"))
                .containsExactly(polled));
    assertThat(fetched)
        .doesNotContainAnyElementsOf(records.ids("sys_attachment", "table_name=incident"))
        .doesNotContainAnyElementsOf(
            records.ids("sys_attachment_doc", "sys_attachment.table_name=incident"));
  }

  @Test
  void pollDoesNotReadThroughTheNotesOfOtherRecords() {
    String ours = records.insert("incident", Map.of("priority", "1"));
    String other = records.insert("incident", Map.of("priority", "2"));
    noteAt(ours, 0);
    String settings =
        "<table name='incident' condition='priority=1' journal='true' poll='sys_updated_on'/>";
    rig.share(connection(standIn, "page_size='100'") + POLLING + settings).start();
    eventually(() -> assertThat(mirror.count("sys_journal_field")).isEqualTo(1));
    rig.stop();
    for (int second = 1; second <= 3_000; second++) {
      noteAt(second % 500 == 0 ? ours : other, second);
    }
    watchRelatedRows();

    rig.start();
    eventually(() -> assertThat(mirror.count("sys_journal_field")).isEqualTo(7));
    note(ours);

    eventually(() -> assertThat(mirror.count("sys_journal_field")).isEqualTo(8));
    assertThat(fetched.size()).isLessThan(1_000);
  }

  @Test
  void recordThatIsDeletedWhileItsNotesAreLoadedLeavesNoneBehind() {
    String deleted = records.insert("incident", Map.of());
    String kept = records.insert("incident", Map.of());
    // Only the load reads the older ones, as a poll starts near the newest.
    noteAt(deleted, 0);
    IntStream.range(0, 4).forEach(day -> noteAt(kept, day * 86_400));
    // The load samples the notes, lists the records, and divides the notes before it reads them.
    Queue<String> steps =
        new ConcurrentLinkedQueue<>(
            List.of(
                ".*/sys_journal_field\\?sysparm_query=nameINincident,task\\^ORDERBYsys_id&.*",
                ".*/incident\\?sysparm_query=ORDERBYsys_id&.*fields=sys_id&.*",
                ".*/sys_journal_field\\?.*&sysparm_fields=sys_id&sysparm_limit=20&.*"));
    standIn
        .quirks()
        .beforeEachRequest(
            request -> {
              String next = steps.peek();
              if (next != null && request.matches(next) && steps.remove(next) && steps.isEmpty()) {
                eventually(() -> assertThat(mirrored("incident")).contains(deleted));
                records.delete("incident", deleted);
                eventually(() -> assertThat(mirrored("incident")).doesNotContain(deleted));
              }
            });

    rig.share(
            connection(standIn, "page_size='2'")
                + POLLING
                + "<instances>2</instances>"
                + "<table name='incident' journal='true' poll='sys_updated_on' audit_deletes='true'/>")
        .start();

    eventually(() -> assertThat(mirrored("incident")).containsExactly(kept));
    eventually(
        () ->
            assertThat(column("SELECT element_id FROM sys_journal_field"))
                .containsExactly(kept, kept, kept, kept));
  }

  @Test
  void loadByTheRecordsKeysGoesOnWhereItWasStopped() {
    List<String> ours = standIn.withTasks(1_000).records().ids("incident", "active=true");
    IntStream.range(0, ours.size()).forEach(i -> noteAt(ours.get(i), i * 3_600));
    AtomicInteger pages = new AtomicInteger();
    CompletableFuture<Boolean> stopped = new CompletableFuture<>();
    standIn
        .quirks()
        .beforeEachRequest(
            request -> {
              if (request.contains("/table/sys_journal_field?sysparm_query=element_idIN")
                  && pages.incrementAndGet() > 6) {
                stopped.join();
              }
            });
    String settings =
        "<instances>1</instances>"
            + "<table name='incident' condition='active=true' journal='true' poll='sys_updated_on'/>";
    rig.share(connection(standIn, "page_size='50'") + settings).start();
    eventually(() -> assertThat(pages).hasValueGreaterThan(6));
    rig.stop();
    stopped.complete(true);
    pages.set(0);

    rig.start();

    eventually(
        () ->
            assertThat(column("SELECT element_id FROM sys_journal_field"))
                .containsExactlyInAnyOrderElementsOf(ours));
    assertThat(pages).hasValueLessThan(ours.size() / 50);
  }

  private void noteAt(String id, int second) {
    String time = Records.TIME.format(Instant.parse("2024-01-01T00:00:00Z").plusSeconds(second));
    records.insert(
        "sys_journal_field", Map.of("name", "task", "element_id", id, "sys_created_on", time));
  }

  private String attachToNew(String table) {
    return records.attach(table, records.insert(table, Map.of()), "file", new byte[9]);
  }

  private void note(String id) {
    records.insert("sys_journal_field", Map.of("name", "task", "element_id", id));
  }

  /** The stand-in asks its access rules about each row that it is going to send. */
  private void watchRelatedRows() {
    Set<String> links = Set.of("element_id", "table_sys_id", "sys_attachment");
    standIn
        .quirks()
        .hide(
            row -> {
              if (row.keySet().stream().anyMatch(links::contains)) {
                fetched.add(row.get("sys_id"));
              }
              return false;
            });
  }

  private List<String> requestsForRows() {
    return standIn.takeRequests().stream()
        .filter(request -> request.matches(".*/(incident|sys_journal_field)\\?.*"))
        .toList();
  }
}
