package dev.converge.control;

import static java.util.Collections.max;
import static java.util.Collections.min;

import dev.converge.broker.connection.QueueNames;
import dev.converge.ledger.Ledger;
import dev.converge.ledger.model.Execution;
import dev.converge.ledger.model.Job;
import dev.converge.status.OutageException;
import dev.converge.status.Threads;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Waits for jobs and executions of one queue, by polling the ledger. */
final class LedgerWaiter {
  private static final Duration SHORTEST_PAUSE = Duration.ofMillis(20);
  private static final Duration LONGEST_PAUSE = Duration.ofMillis(150);
  private static final int PAUSES_PER_WAIT = 100;

  /**
   * Work that the ledger does not show as begun after this went to an agent with another ledger.
   */
  private static final Duration START_TIMEOUT = Duration.ofMinutes(1);

  private final Ledger ledger;
  private final QueueNames queues;
  private final LocalRoles roles;
  private final Clock clock;

  LedgerWaiter(Ledger ledger, QueueNames queues, LocalRoles roles, Clock clock) {
    this.ledger = ledger;
    this.queues = queues;
    this.roles = roles;
    this.clock = clock;
  }

  /** Waits until a job has ended, and fails it if no Share starts it in time. */
  Job awaitJob(String id) {
    Instant began = clock.instant();
    Instant deadline = began.plus(START_TIMEOUT);
    while (true) {
      Job job = ledger.read(stores -> stores.jobs().find(id)).orElseThrow();

      if (job.hasEnded()) {
        return job;
      }
      if (job.state() == Job.State.WAITING && clock.instant().isAfter(deadline)) {
        ledger.write(
            stores -> stores.jobs().setState(id, Job.State.FAILED, notStarted(queues.requests())));
      }
      pause(began);
    }
  }

  /** Waits for each execution of a job that has ended, in the order in which they began. */
  List<Execution> awaitExecutionsOf(String job, Predicate<Execution> until) {
    List<Execution> executions = new ArrayList<>();
    Set<String> awaited = new HashSet<>();
    // An execution can add others to its job, up to the moment that it ends.
    for (List<String> ids = executionIds(job); !awaited.containsAll(ids); ids = executionIds(job)) {
      ids.stream()
          .filter(awaited::add)
          .forEach(id -> awaitUnlessDeleted(id, until).ifPresent(executions::add));
    }
    return executions;
  }

  Execution awaitExecution(String id, Predicate<Execution> until) {
    return awaitUnlessDeleted(id, until)
        .orElseThrow(() -> new UsageException("execution " + id + " was deleted meanwhile"));
  }

  Optional<Execution> awaitUnlessDeleted(String id, Predicate<Execution> until) {
    Instant began = clock.instant();
    Instant deadline = began.plus(START_TIMEOUT);
    while (true) {
      Optional<Execution> found = ledger.read(stores -> stores.executions().find(id));
      if (found.filter(until).isPresent()
          || (found.isEmpty() && ledger.read(stores -> stores.executions().wasDeleted(id)))) {
        return found;
      }
      if (found.isEmpty() && clock.instant().isAfter(deadline) && !roles.consumes(queues.acks())) {
        throw new OutageException(notStarted(queues.acks()), null, null);
      }
      // Reading the state alone is cheaper than reading the whole execution.
      do {
        pause(began);
      } while (ledger.read(stores -> stores.executions().isUnderWay(id)) && found.isPresent());
    }
  }

  /** Pauses for longer as the wait goes on, since polling takes processor time from the work. */
  private void pause(Instant began) {
    Duration part = Duration.between(began, clock.instant()).dividedBy(PAUSES_PER_WAIT);
    Threads.sleep(min(List.of(max(List.of(part, SHORTEST_PAUSE)), LONGEST_PAUSE)));
  }

  private List<String> executionIds(String job) {
    return ledger.read(stores -> stores.jobs().executions(job));
  }

  private static String notStarted(String queue) {
    return "whoever consumes "
        + queue
        + " has not taken the work up; if it is an agent, give this command its --conf";
  }
}
