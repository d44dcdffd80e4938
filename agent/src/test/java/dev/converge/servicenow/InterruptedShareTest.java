package dev.converge.servicenow;

import static dev.converge.loop.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.converge.loop.Rig;
import dev.converge.testkit.AgentProcess;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** An agent that is killed halfway through a hierarchy of {@code -Dtasks=N} rows. */
class InterruptedShareTest extends InstanceMirrorTestBase {
  private static final int TASKS = Integer.getInteger("tasks", 1_500);
  private static final int PAGE = Math.max(50, TASKS / 200);
  private static final List<String> CLASSES = List.of("task", "incident", "problem");
  private static final Duration TIMEOUT = Rig.TIMEOUT.plusMillis(2L * TASKS);

  private final AtomicInteger incidentPages = new AtomicInteger();
  private final Semaphore killed = new Semaphore(0);
  private final Random random = new Random(7);

  @Test
  void bulkShareGoesOnWhereItWasKilled() {
    standIn.withTasks(TASKS).quirks().beforeEachRequest(this::stallHalfway);
    share("");
    killHalfway("share");
    // A range asks for its next page only once the one before is checkpointed.
    Map<String, String> latestByRangeEnd = new HashMap<>();
    List<String> checkpointed =
        takeRequestsCountedOrNot().stream()
            .filter(request -> request.contains("/table/incident?") && isBulkPage(request))
            .map(
                request ->
                    latestByRangeEnd.put(request.replaceFirst("\\^sys_id>\\w+", ""), request))
            .filter(Objects::nonNull)
            .toList();
    assertThat(checkpointed).isNotEmpty();

    rig.start();

    await().atMost(TIMEOUT).ignoreExceptions().until(() -> mirror.count("problem") == TASKS / 5);
    eventually(() -> assertThat(mirror.count("incident")).isEqualTo(TASKS * 3 / 5));
    assertThat(takeRequestsCountedOrNot())
        .noneMatch(request -> request.contains("/table/task?"))
        .doesNotContainAnyElementsOf(checkpointed);
  }

  /** The requests, spelled alike whether or not a page asks for its count. */
  private List<String> takeRequestsCountedOrNot() {
    return standIn.takeRequests().stream()
        .map(request -> request.replace("&sysparm_no_count=true", ""))
        .toList();
  }

  @Test
  void hierarchyConvergesThroughEveryQuirkWithNoRowLostOrWronglyDeleted() {
    List<String> ids = standIn.withTasks(TASKS).records().ids("task", "");
    AtomicBoolean busy = new AtomicBoolean(true);
    AtomicInteger changes = new AtomicInteger();
    standIn
        .quirks()
        .hide(row -> isTask(row) && row.get("sys_id").startsWith("4"))
        .throttle(0.03, 0)
        .cutShort(0.03)
        .expireTokensAfter(40)
        .beforeEachRequest(
            request -> {
              stallHalfway(request);
              if (busy.get() && isBulkPage(request)) {
                changeSome(ids);
                changes.addAndGet(3);
              }
            });
    share("poll='sys_updated_on' audit_deletes='true'");
    Instant began = Instant.now();
    killHalfway("run");

    rig.start();
    await()
        .atMost(TIMEOUT)
        .ignoreExceptions()
        .until(() -> CLASSES.stream().allMatch(this::isNearlyLoaded));
    busy.set(false);
    await()
        .atMost(TIMEOUT)
        .untilAsserted(() -> CLASSES.forEach(this::assertVisibleRowsAreMirrored));
    Duration taken = Duration.between(began, Instant.now());
    int requests = standIn.takeRequests().size();

    assertThat(rig.run("compare", "--depth", "content").expecting(1).json())
        .allSatisfy(each -> assertThat(each.get("state").asText()).isIn("incomplete", "converged"))
        .anySatisfy(
            each ->
                assertThat(each.get("gaps").toString())
                    .contains("access rules hide rows of incident"));
    int ofCompare = standIn.takeRequests().size();
    standIn.quirks().hide(row -> isTask(row) && row.get("sys_id").matches("(4|50).*"));
    for (JsonNode execution : rig.run("compare", "--sync-deletes").expecting(1).json()) {
      assertThat(execution.get("state").asText()).isIn("held", "incomplete", "converged");
    }
    CLASSES.forEach(this::assertVisibleRowsAreMirrored);
    System.out.printf(
        "%d rows, %d changes: equal after %s and %d requests; compared in %d%n",
        TASKS, changes.get(), taken, requests, ofCompare);
  }

  private void share(String attributes) {
    rig.share(
        connection(standIn, "page_size='" + PAGE + "'")
            + "<polling_interval>%dms</polling_interval>".formatted(Math.max(500, PAGE * 5))
            + "<table name='task' children='true' %s/>".formatted(attributes));
  }

  private static boolean isTask(Map<String, String> row) {
    return CLASSES.contains(row.getOrDefault("sys_class_name", ""));
  }

  private static boolean isBulkPage(String request) {
    return request.contains("short_description") && !request.contains("ORDERBYsys_updated_on");
  }

  private boolean isHalfway() {
    return incidentPages.get() > TASKS * 3 / 5 / PAGE / 2;
  }

  private void stallHalfway(String request) {
    if (request.contains("/table/incident?") && isBulkPage(request)) {
      incidentPages.incrementAndGet();
      if (isHalfway()) {
        killed.acquireUninterruptibly();
        killed.release();
      }
    }
  }

  private void killHalfway(String command) {
    try (AgentProcess agent = AgentProcess.start(rig.conf(), "", command)) {
      await().atMost(TIMEOUT).until(() -> isHalfway() || !agent.isAlive());
      assertThat(agent.isAlive()).as(agent::log).isTrue();
      agent.kill();
    } finally {
      killed.release();
    }
  }

  private synchronized void changeSome(List<String> ids) {
    records.update("task", ids.get(random.nextInt(TASKS)), Map.of("short_description", "changed"));
    records.insert(CLASSES.get(random.nextInt(3)), Map.of("short_description", "added"));
    String deletedId = ids.get(random.nextInt(TASKS));
    records.find("task", deletedId).ifPresent(row -> records.delete("task", deletedId));
  }

  private boolean isNearlyLoaded(String table) {
    return mirror.count(table) > records.ids(table, "sys_class_name=" + table).size() * 0.85;
  }

  /** Read from the stand-in's store, so that the proof does not rest on Converge's own compare. */
  private void assertVisibleRowsAreMirrored(String table) {
    Set<String> source =
        records.rows(table, "sys_class_name=" + table).stream()
            .filter(row -> !row.get("sys_id").startsWith("4"))
            .map(row -> row.get("sys_id") + row.get("sys_mod_count") + row.get("short_description"))
            .collect(Collectors.toSet());
    Set<String> held =
        new HashSet<>(
            column("SELECT concat(sys_id, sys_mod_count, short_description) FROM " + table));
    assertThat(source.stream().filter(row -> !held.remove(row)).toList())
        .as("not in " + table)
        .isEmpty();
    assertThat(held).as("only in " + table).isEmpty();
  }
}
