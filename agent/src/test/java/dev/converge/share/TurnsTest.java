package dev.converge.share;

import static dev.converge.loop.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.converge.status.Threads;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class TurnsTest {
  private final Turns turns = new Turns();
  private final List<String> order = new CopyOnWriteArrayList<>();

  @Test
  void liveReadWaitsForThePageInHandAndGoesAheadOfTheNext() {
    List<Thread> others =
        turns.besideOtherRanges(
            "incident",
            () -> {
              Thread live = waiting(() -> turns.alone("incident", () -> order.add("live")));
              Thread next =
                  waiting(() -> turns.besideOtherRanges("incident", () -> order.add("next page")));
              order.add("page");
              return List.of(live, next);
            });
    eventually(() -> assertThat(others).noneMatch(Thread::isAlive));
    assertThat(order).containsExactly("page", "live", "next page");
  }

  @Test
  void disjointRangesAndOtherTablesRunAtOnce() {
    turns.besideOtherRanges(
        "incident",
        () ->
            Threads.together(
                "test",
                List.<Callable<Boolean>>of(
                    () -> turns.besideOtherRanges("incident", () -> order.add("range")),
                    () -> turns.alone("problem", () -> order.add("table")))));
    assertThat(order).containsExactlyInAnyOrder("range", "table");
  }

  private static Thread waiting(Runnable turn) {
    Thread thread = Threads.start("test", turn);
    eventually(
        () -> assertThat(thread.getState()).isIn(Thread.State.WAITING, Thread.State.TERMINATED));
    return thread;
  }
}
