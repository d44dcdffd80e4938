package dev.converge.share.job;

import dev.converge.ledger.model.Execution;
import dev.converge.ledger.model.Job;
import dev.converge.message.Ack;
import dev.converge.message.MonitorMessage;
import dev.converge.message.RecordsMessage;
import dev.converge.message.compare.ExecutionReference;
import dev.converge.message.execution.DeleteOption;
import dev.converge.message.execution.Omission;
import dev.converge.message.execution.RepairRestriction;
import dev.converge.message.execution.Scope;
import dev.converge.record.InvalidRecordException;
import dev.converge.share.bulk.BulkShare;
import dev.converge.share.bulk.ColumnBackfill;
import dev.converge.share.bulk.LoadOrder;
import dev.converge.share.bulk.ShareAuditor;
import dev.converge.share.file.FileShare;
import dev.converge.share.file.SharedFileStore;
import dev.converge.share.publish.SharePublisher;
import dev.converge.share.publish.ShareSession;
import dev.converge.share.table.Narrowing;
import dev.converge.share.table.SharedTable;
import dev.converge.share.table.SharedTables;
import dev.converge.status.LogEvent;
import dev.converge.status.Threads;
import dev.converge.table.RefusedException;
import dev.converge.table.Visibility;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;

/** Runs or resumes one job, until the first pass of its last execution is published. */
final class JobRunner {

  private final ShareSession session;
  private final SharedTables sharedTables;
  private final SharedFileStore sharedFiles;
  private final Job job;
  private final SharePublisher publisher;
  private final CompareJob compares;
  private final ShareAuditor auditor;
  private final BulkLoader loader;
  private final Narrowing narrowing;

  JobRunner(
      ShareSession session,
      SharedTables sharedTables,
      SharedFileStore sharedFiles,
      Job job,
      SharePublisher publisher) {
    this.session = session;
    this.sharedTables = sharedTables;
    this.sharedFiles = sharedFiles;
    this.job = job;
    this.publisher = publisher;
    this.narrowing = new Narrowing(sharedTables, job);
    this.auditor = new ShareAuditor(session, sharedTables, sharedFiles, job, publisher);
    this.compares = new CompareJob(session, sharedTables, job, publisher);
    this.loader = new BulkLoader(session, sharedTables, job, publisher, compares);
  }

  void run() {
    cancelInterruptedExecutions();
    switch (job.kind()) {
      case SHARE -> share();
      case LOAD -> load();
      case FILE -> {
        new FileShare(session, sharedTables, sharedFiles, job, publisher).share();
        auditor.audit(job, job.options().repair());
      }
      case AUDIT -> {
        String id = String.valueOf(job.options().subject());
        auditor.audit(
            session
                .read(stores -> stores.jobs().find(id))
                .orElseThrow(() -> new RefusedException("there is no share " + id)),
            job.options().repair());
      }
      case COMPARE -> compare(tables());
    }
  }

  private void load() {
    List<String> columns = ColumnBackfill.columnsOf(job);
    if (job.options().depth() != null) {
      adopt();
    } else if (columns.isEmpty()) {
      share();
    }
    if (!columns.isEmpty()) {
      ColumnBackfill backfill = new ColumnBackfill(session, job, publisher);
      tables().forEach(name -> forTable(name, table -> backfill.run(table, columns)));
    }
  }

  /**
   * It lasts as long as its compare, which keeps the self-check away, and fails with it, to be
   * tried again.
   */
  private void adopt() {
    compares.beginAll(tables(), List.of());
    compares.awaitAll();
    for (String id : session.read(stores -> stores.jobs().executions(job.id()))) {
      Optional<Execution> failed =
          session
              .read(stores -> stores.executions().find(id))
              .filter(ended -> ended.state() == Execution.State.FAILED);
      if (failed.isPresent()) {
        throw new RefusedException("not adopted: " + failed.get().cause());
      }
    }
  }

  /** Cancels those of an interrupted run: they would never finish, and this run replaces them. */
  private void cancelInterruptedExecutions() {
    for (String id : session.read(stores -> stores.jobs().executions(job.id()))) {
      publisher.sendToMonitor("converge", new MonitorMessage.Cancellation(id));
      session.write(stores -> stores.jobs().removeExecution(job.id(), id));
    }
  }

  /** The job's tables. A source that is down fails a new job, so that its command does not hang. */
  private List<String> tables() {
    if (job.kind() == Job.Kind.LOAD) {
      return job.options().tables();
    }
    if (job.state() == Job.State.WAITING
        && !job.options().flags().contains(RepairRestriction.AUTOMATIC)) {
      sharedTables.source().connect();
    }
    List<String> tables = session.retry().get(narrowing::tables);
    if (tables.isEmpty()) {
      throw new RefusedException("the source shows no tables to this user");
    }
    return tables;
  }

  private void compare(List<String> names) {
    session.write(stores -> stores.jobs().setTotal(job.id(), names.size()));
    boolean loads =
        job.options().repair() && !job.options().flags().contains(RepairRestriction.AUTOMATIC);
    if (job.options().repair()) {
      loader.fillLackingColumns(names);
    }
    compares.beginAll(names, loads ? loader.loadEmptyTables(names) : List.of());
  }

  private void share() {
    List<SharedTable> tables = new ArrayList<>();
    tables().forEach(name -> forTable(name, table -> tables.add(narrowed(table))));
    List<String> names = tables.stream().map(table -> table.settings().name()).toList();
    // The source counts while the target answers.
    FutureTask<Long> counting = new FutureTask<>(() -> countTotal(tables));
    Threads.start("count", counting);
    Optional<LoadOrder> order;
    long total;
    try {
      order = job.kind() == Job.Kind.LOAD ? Optional.empty() : Optional.of(loader.loadOrder(names));
      total = Threads.await(counting);
    } finally {
      counting.cancel(true);
    }
    List<Omission> leftOut = order.map(found -> loader.notCopied(names, found)).orElse(List.of());
    List<LoadOrder.Step> steps =
        order
            .map(found -> found.steps(names, name -> true))
            .orElseGet(() -> loader.stepsOfLiveTable(names.get(0)));
    BulkShare bulk = new BulkShare(session, job).expecting(total).awaitingProof(provesContent());
    List<String> shared = new ArrayList<>();
    for (LoadOrder.Step step : steps) {
      loader.prepare(step);
      forTable(
          step.table(),
          table -> {
            Visibility visibility = send(bulk, table, step);
            shared.add(step.table());
            if (!provesContent()) {
              audit(
                  table,
                  visibility,
                  step.equals(steps.get(steps.size() - 1))
                      ? compares.withSkipped(leftOut)
                      : List.of());
            }
          });
    }
    if (provesContent()) {
      loader.awaitShards();
      shared.forEach(name -> compares.noteLoaded(name, 0));
      compares.beginAll(shared, leftOut);
    }
  }

  private long countTotal(List<SharedTable> tables) {
    long total = session.retry().get(() -> tables.stream().mapToLong(SharedTable::estimate).sum());
    session.write(stores -> stores.jobs().setTotal(job.id(), total));
    return total;
  }

  /**
   * Whether the share ends in a compare. A metered source's is only audited, which reads nothing.
   */
  private boolean provesContent() {
    return job.options().repair() && !sharedTables.source().traits().metered();
  }

  private Visibility send(BulkShare bulk, SharedTable table, LoadOrder.Step step) {
    if (deletes(table) && table.settings().deletes().beforeShare()) {
      session.await(beginDeletes(table));
    }
    LogEvent.info("share_started").with("share", job.id()).with("table", table.name()).log();
    // Rows that are there already are sent for the audit, and must not set off update triggers.
    Visibility visibility =
        bulk.share(
            narrowed(table),
            step.isFilled() ? RecordsMessage.Write.INSERT_ONLY : table.write(),
            publisher);
    LogEvent.info("share_sent").with("share", job.id()).with("table", table.name()).log();
    return visibility;
  }

  private void audit(SharedTable table, Visibility visibility, List<Omission> leftOut) {
    auditor.audit(job, table, job.options().repair(), visibility, leftOut);
    if (deletes(table) && !table.settings().deletes().beforeShare()) {
      if (table.isRelated() || table.schema().isKeyless()) {
        compares.awaitAll();
      }
      beginDeletes(table);
    }
  }

  private boolean deletes(SharedTable table) {
    return table.settings().deletes().areOn()
        || job.options().flags().contains(DeleteOption.DELETE_UNMATCHED);
  }

  private String beginDeletes(SharedTable table) {
    Set<Scope.Option> flags = new HashSet<>(job.options().flags());
    flags.add(DeleteOption.EXTRA_ONLY);
    return compares.beginOne(table, new Job.Options(List.of(), null, null, true, flags, null));
  }

  private SharedTable narrowed(SharedTable table) {
    return session.retry().get(() -> narrowing.checked(table));
  }

  /** A table that cannot be read gets a failed execution, and does not stop the others. */
  private void forTable(String name, Consumer<SharedTable> work) {
    try {
      work.accept(session.retry().get(() -> sharedTables.openSince(name, job.createdAt())));
    } catch (RefusedException | InvalidRecordException e) {
      if (job.kind() == Job.Kind.LOAD) {
        throw e;
      }
      String execution = Job.newId();
      String cause = "not shared: " + e.getMessage();
      publisher.sendToMonitor(
          sharedTables.settingsOf(name).target(),
          new Ack.Failure(ExecutionReference.part(execution, 1, true, false), null, cause));
      session.write(stores -> stores.jobs().addExecution(job.id(), execution));
    }
  }
}
