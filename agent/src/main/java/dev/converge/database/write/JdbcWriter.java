package dev.converge.database.write;

import static java.util.Objects.requireNonNull;

import dev.converge.database.archive.ArchiveOwners;
import dev.converge.database.connection.TransactionRunner;
import dev.converge.database.model.StoredTable;
import dev.converge.database.plan.PlanWriter;
import dev.converge.database.plan.PlannedChanges;
import dev.converge.database.relation.ForeignKeys;
import dev.converge.database.relation.ParentFirstOrder;
import dev.converge.database.state.InternalTable;
import dev.converge.database.validate.BatchValidator;
import dev.converge.database.validate.ChangeValidator;
import dev.converge.database.validate.ValidChange;
import dev.converge.record.InvalidRecordException;
import dev.converge.record.TableSchema;
import dev.converge.status.Threads;
import dev.converge.table.capability.PartitionedBatch;
import dev.converge.table.capability.PartitionedWrites;
import dev.converge.table.capability.Reordering;
import dev.converge.table.write.Change;
import dev.converge.table.write.Rejection;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * Applies changes to a database's keyed tables. One thread calls it, and writer threads commit the
 * partitions of a batch. It knows nothing of the order between batches: the caller keeps that.
 */
public final class JdbcWriter implements PartitionedWrites, AutoCloseable {
  private final TransactionRunner database;
  private final WritePreparer preparer;
  private final ExecutorService writerThreads =
      Executors.newCachedThreadPool(Threads.named("writer"));
  private final Map<String, String> lastExecutions = new HashMap<>();

  public JdbcWriter(TransactionRunner database, WritePreparer preparer) {
    this.database = database;
    this.preparer = preparer;
  }

  public List<Rejection> commit(List<Change> changes) {
    return changes.isEmpty() ? List.of() : preparer.withRetries(() -> commit(split(changes)));
  }

  private List<Rejection> commit(PartitionedBatch batch) {
    List<Callable<List<Rejection>>> jobs = new ArrayList<>();
    batch.partitions().forEach(partition -> jobs.add(partition::get));
    return batch.rejections(Threads.all(writerThreads, jobs));
  }

  public List<Rejection> commitTogether(List<Change> changes, boolean readsFirst) {
    return changes.isEmpty()
        ? List.of()
        : preparer.withRetries(
            () ->
                commitPlan(changes, PlanWriter.Precondition.NONE, false, readsFirst)
                    .rejections()
                    .toList());
  }

  /** Commits archived rows as one plan, including the columns that the settings exclude. */
  public PlannedChanges restore(List<Change> changes, PlanWriter.Precondition precondition) {
    return preparer.withRetries(() -> commitPlan(changes, precondition, true, false));
  }

  private PlannedChanges commitPlan(
      List<Change> list, PlanWriter.Precondition precondition, boolean copies, boolean readsFirst) {
    // A plan's order depends on the indexes as they are now.
    preparer.evolver().invalidate();
    Map<InternalTable, StoredTable> internalTables =
        preparer.internalTables(() -> schemasOf(list), false);
    BatchValidator validator = new BatchValidator(database, preparer.evolver(), lastExecutions);
    PlannedChanges changes =
        new PlannedChanges(
            list,
            copies ? validator::validateArchived : validator::validate,
            name -> preparer.withLastWritten(validator.table(name)));
    claimArchive(internalTables, validator.archiveScopes());
    Set<String> tables =
        changes.tables().stream().map(StoredTable::stored).collect(Collectors.toSet());
    WriteContext context =
        preparer.context(internalTables, foreignKeys(tables), changes.tables(), List.of(), true);
    new PlanWriter(database, context, precondition).commit(changes, readsFirst);
    changes.tables().forEach(table -> context.sequences().advance(table, true));
    return changes;
  }

  public Reordering.Buffer newKeyOrderBuffer() {
    long cacheBytes =
        preparer.withRetries(
            () ->
                database.read(
                    TransactionRunner.SHORT_TIMEOUT, database.dialect().bulkWriter()::cacheBytes));
    return new KeyOrderBuffer(preparer.evolver()::cachedTable, cacheBytes);
  }

  @Override
  public Executor writerThreads() {
    return writerThreads;
  }

  @Override
  public Optional<PartitionedBatch> partition(List<Change> changes) {
    return Optional.of(split(changes));
  }

  private PartitionedBatch split(List<Change> changes) {
    Map<InternalTable, StoredTable> internalTables =
        preparer.internalTables(() -> schemasOf(changes), false);
    List<Rejection> rejections = new ArrayList<>();
    BatchValidator validator = new BatchValidator(database, preparer.evolver(), lastExecutions);
    List<ValidChange> valid = validator.validateAll(changes, rejections::add);
    Map<String, StoredTable> tables = new LinkedHashMap<>();
    valid.forEach(
        change ->
            tables.computeIfAbsent(
                change.table(), name -> preparer.withLastWritten(validator.table(name))));
    claimArchive(internalTables, validator.archiveScopes());
    WriteContext context =
        preparer.context(
            internalTables, foreignKeys(validator.guardedTables()), tables.values(), valid, false);
    Map<String, StoredTable> ordered =
        ParentFirstOrder.parentsFirst(tables.values(), context.foreignKeys());
    KeyPartitioner partitioner = KeyPartitioner.of(valid, tables, database.writerThreads());
    List<Supplier<List<Rejection>>> partitions = new ArrayList<>();
    for (List<ValidChange> partition : partitioner.split(valid)) {
      PartitionWriter writer = new PartitionWriter(database, ordered, context, partitions.size());
      partitions.add(() -> partition.isEmpty() ? List.of() : writer.commit(partition));
    }
    return new PartitionedBatch(rejections, partitions, partitioner.layout());
  }

  private void claimArchive(Map<InternalTable, StoredTable> internalTables, Set<String> scopes) {
    StoredTable copies = requireNonNull(internalTables.get(InternalTable.COPIES));
    if (!scopes.isEmpty()) {
      database.write(
          session ->
              new ArchiveOwners(session, copies, preparer.queue()).claim(scopes, database.clock()));
    }
  }

  private ForeignKeys foreignKeys(Set<String> tables) {
    return tables.isEmpty()
        ? ForeignKeys.NONE
        : database.read(
            TransactionRunner.LONG_TIMEOUT, session -> ForeignKeys.read(session, tables, true));
  }

  private List<TableSchema> schemasOf(List<Change> changes) {
    Map<String, Set<String>> fields = new LinkedHashMap<>();
    changes.forEach(
        change ->
            fields
                .computeIfAbsent(change.table(), name -> new LinkedHashSet<>())
                .addAll(change.row().fields().names()));
    List<TableSchema> schemas = new ArrayList<>();
    fields.forEach(
        (table, names) -> {
          names.removeAll(database.settings().layout().excludedColumns());
          try {
            schemas.add(ChangeValidator.fieldsOnly(table, List.copyOf(names)));
          } catch (InvalidRecordException ignored) {
            // Its records will be rejected, so it needs no statement.
          }
        });
    return schemas;
  }

  @Override
  public void close() {
    writerThreads.shutdownNow();
  }
}
