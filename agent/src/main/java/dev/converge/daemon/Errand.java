package dev.converge.daemon;

import dev.converge.broker.Broker;
import dev.converge.broker.MessageConnection;
import dev.converge.broker.Publisher;
import dev.converge.ledger.Execution;
import dev.converge.ledger.Job;
import dev.converge.ledger.Ledger;
import dev.converge.message.Ack;
import dev.converge.message.Body;
import dev.converge.message.Compare;
import dev.converge.message.Definition;
import dev.converge.message.Depth;
import dev.converge.message.Envelope;
import dev.converge.message.Findings;
import dev.converge.message.Inquiry;
import dev.converge.message.Plan;
import dev.converge.message.Probe;
import dev.converge.message.Reference;
import dev.converge.message.Request;
import dev.converge.message.Scope;
import dev.converge.record.Chunks;
import dev.converge.record.Key;
import dev.converge.status.Event;
import dev.converge.status.OutageException;
import dev.converge.status.TaskStatus;
import dev.converge.status.Threads;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * A command's business with one queue: it hands work to whoever has the roles, and waits for it.
 */
public final class Errand {
  private static final Duration GLANCE = Duration.ofMillis(20);

  /** After this, work that has not shown up in the ledger went to a process with another one. */
  private static final Duration PICK_UP = Duration.ofMinutes(1);

  private static final int KEYS_PER_PART = 2_000;

  private final Agent agent;
  private final Ledger ledger;
  private final MessageConnection connection;
  private final Broker broker;

  /** A job that has ended, and its executions in the order that they began. */
  public record Outcome(Job job, List<Execution> executions) {}

  public Errand(Agent agent, MessageConnection connection) {
    agent.startForCommand(connection);
    this.agent = agent;
    this.ledger = agent.ledger();
    this.connection = connection;
    this.broker = agent.broker(connection);
  }

  /** Whether a subscriber of these settings is consuming, and so will soon answer. */
  public boolean hasOwnSubscriber() {
    return agent.subscriberOf(connection).isPresent() && hasSubscriber();
  }

  /** Keeps a file for the job that is to share it. */
  public void attach(Job job, Path file) {
    agent.imports().add(job.id(), file);
  }

  /**
   * Has a job done.
   *
   * @param waits whether to wait for its executions to end, rather than only to begin
   * @param progress is shown the job as it goes
   */
  public Outcome run(Job job, boolean waits, Consumer<Job> progress) {
    ledger.write(books -> books.jobs().add(job));
    agent.own(job);
    Thread abandon = new Thread(() -> abandon(job));
    Runtime.getRuntime().addShutdownHook(abandon);
    send(
        broker.queues().requests(),
        "converge",
        Request.inquiring(Reference.to(job.id()), new Inquiry.Start()));
    if (waits) {
      warnIfNoSubscriber();
    }
    Job ended = await(job, progress);
    Runtime.getRuntime().removeShutdownHook(abandon);
    List<Execution> executions = new ArrayList<>();
    // An execution can add others to its job, up to the moment that it ends.
    for (List<String> ids = idsOf(job); executions.size() < ids.size(); ids = idsOf(job)) {
      for (String id : ids.subList(executions.size(), ids.size())) {
        executions.add(await(id, found -> !waits || !found.state().isUnderWay()));
      }
    }
    return new Outcome(ended, executions);
  }

  /** Lets a held execution go on, and waits until it ends or is held for another reason. */
  public Execution approve(Execution held) {
    signal(held, Ack.Signal.APPROVE);
    warnIfNoSubscriber();
    Execution ended =
        await(
            held.id(),
            found ->
                !found.state().isUnderWay() && !Objects.equals(found.endedAt(), held.endedAt()));
    ledger
        .read(books -> books.jobs().beside(held.id()))
        .forEach(id -> await(id, found -> !found.state().isUnderWay()));
    return ended;
  }

  public Execution cancel(Execution execution) {
    signal(execution, Ack.Signal.CANCEL);
    return await(
        execution.id(),
        found -> !found.state().isUnderWay() && found.state() != Execution.State.HELD);
  }

  /** Has the target put back the rows that an execution deleted. */
  public Execution undelete(Execution deleting) {
    String id = Job.newId();
    Scope scope =
        new Scope(new Definition(List.of(), null, List.of()), Depth.KEYS, null, null, Set.of());
    Plan plan = new Plan(Plan.Kind.UNDELETE, scope, true, false, 0, List.of());
    send(broker.queues().acks(), deleting.table(), Ack.announcing(id, plan));
    send(
        broker.queues().firstShard(),
        deleting.table(),
        Compare.probing(
            Reference.part(id, 1, true, true), null, new Probe.Undelete(deleting.id()), null));
    warnIfNoSubscriber();
    return await(id, found -> !found.state().isUnderWay());
  }

  /** Reports keys as missing, so that the loop reads them afresh, and waits for its end. */
  Execution repair(String table, List<Key> keys) {
    String id = Job.newId();
    int part = 0;
    List<List<Key>> parts = Chunks.of(keys, KEYS_PER_PART);
    for (List<Key> some : parts) {
      Reference reference = Reference.part(id, ++part, part == parts.size(), true);
      Findings missing =
          new Findings(
              some.size(), some, List.of(), List.of(), List.of(), List.of(), List.of(), null);
      send(broker.queues().acks(), table, new Ack(reference, missing, null, null, null, null));
    }
    warnIfNoSubscriber();
    return await(id, found -> !found.state().isUnderWay());
  }

  private void signal(Execution execution, Ack.Signal signal) {
    send(broker.queues().acks(), execution.table(), Ack.signal(execution.id(), signal));
  }

  private void send(String queue, String table, Body body) {
    try (Publisher publisher = new Publisher(broker, new TaskStatus("command"), null)) {
      publisher.send(queue, Envelope.of(table, body));
    }
  }

  private List<String> idsOf(Job job) {
    return ledger.read(books -> books.jobs().executions(job.id()));
  }

  private Job await(Job job, Consumer<Job> progress) {
    Instant giveUp = Instant.now().plus(PICK_UP);
    while (true) {
      Job now = ledger.read(books -> books.jobs().find(job.id())).orElseThrow();
      progress.accept(now);
      if (now.hasEnded()) {
        return now;
      }
      if (now.state() == Job.State.WAITING && Instant.now().isAfter(giveUp)) {
        ledger.write(
            books ->
                books
                    .jobs()
                    .setState(job.id(), Job.State.FAILED, otherLedger(broker.queues().requests())));
      }
      Threads.sleep(GLANCE);
    }
  }

  private Execution await(String id, Predicate<Execution> until) {
    Instant giveUp = Instant.now().plus(PICK_UP);
    while (true) {
      Optional<Execution> found = ledger.read(books -> books.executions().find(id));
      if (found.filter(until).isPresent()) {
        return found.get();
      }
      if (found.isEmpty()
          && Instant.now().isAfter(giveUp)
          && !agent.serves(broker.queues().acks())) {
        throw new OutageException(otherLedger(broker.queues().acks()), null, null);
      }
      do {
        Threads.sleep(GLANCE);
      } while (ledger.read(books -> books.executions().isUnderWay(id)) && found.isPresent());
    }
  }

  /** A job that a daemon has begun goes on without its command; any other would lie in wait. */
  private void abandon(Job job) {
    boolean ours = agent.serves(broker.queues().requests());
    ledger.write(
        books -> {
          if (ours || books.jobs().find(job.id()).orElseThrow().state() == Job.State.WAITING) {
            books.jobs().setState(job.id(), Job.State.FAILED, "its command was stopped");
          }
        });
  }

  private static String otherLedger(String queue) {
    return "whoever consumes "
        + queue
        + " has not taken the work up; if it is an agent, give this command its --conf";
  }

  private boolean hasSubscriber() {
    return broker.queues().shards().stream()
        .allMatch(shard -> broker.declare(shard).consumers() > 0);
  }

  private void warnIfNoSubscriber() {
    if (!hasSubscriber()) {
      Event.warn("waiting")
          .with("cause", "nothing consumes " + connection.queue())
          .with("hint", "start the subscriber with: agent run")
          .log();
    }
  }
}
