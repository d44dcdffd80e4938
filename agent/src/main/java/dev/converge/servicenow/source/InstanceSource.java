package dev.converge.servicenow.source;

import dev.converge.record.Column;
import dev.converge.record.Key;
import dev.converge.record.Row;
import dev.converge.record.SystemLocation;
import dev.converge.record.TableSchema;
import dev.converge.record.condition.Condition;
import dev.converge.record.condition.ConditionSupport;
import dev.converge.record.condition.ConditionTerm.Operator;
import dev.converge.record.definition.IndexDefinition;
import dev.converge.record.definition.SourceDefinition;
import dev.converge.record.value.ColumnType;
import dev.converge.servicenow.InstanceSettings;
import dev.converge.servicenow.dictionary.Dictionary;
import dev.converge.servicenow.dictionary.FieldDefinition;
import dev.converge.servicenow.dictionary.TableDefinition;
import dev.converge.servicenow.dictionary.TableHierarchy;
import dev.converge.servicenow.http.RetryingClient;
import dev.converge.servicenow.read.IdRangeSplitter;
import dev.converge.servicenow.read.TableApi;
import dev.converge.servicenow.read.TablePager;
import dev.converge.servicenow.read.TableQuery;
import dev.converge.table.KeyRange;
import dev.converge.table.PageResult;
import dev.converge.table.Probe;
import dev.converge.table.RefusedException;
import dev.converge.table.RelatedTable;
import dev.converge.table.Selection;
import dev.converge.table.Source;
import dev.converge.table.SourceTraits;
import dev.converge.table.Visibility;
import dev.converge.table.capability.DeleteLogs;
import dev.converge.table.capability.RelatedRows;
import dev.converge.table.capability.SourceCatalog;
import java.time.Clock;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An instance's tables, read through its REST APIs. */
public sealed class InstanceSource implements Source permits DerivingSource {

  private static final int HIGHEST_CANDIDATES = 100;

  private final InstanceSettings settings;
  private final RetryingClient client;
  final TableApi api;
  final TablePager pager;
  private final IdRangeSplitter splitter;
  private final Dictionary dictionary;
  private final QueryPlanner planner;
  private final AtomicBoolean hasJustAnswered = new AtomicBoolean();
  private final Map<String, TableDefinition> readAhead = new ConcurrentHashMap<>();

  public InstanceSource(InstanceSettings settings, RetryingClient client, Clock clock) {
    this.settings = settings;
    this.client = client;
    api = new TableApi(client);
    pager = new TablePager(api, settings);
    splitter = new IdRangeSplitter(api, pager, settings, clock);
    dictionary = new Dictionary(pager, settings.tables().keySet(), clock);
    TableFamilies families =
        new TableFamilies(dictionary, settings.tables(), new CurrencyAccess(api, clock));
    planner = new QueryPlanner(dictionary, families, new TimeZoneCheck(api));
  }

  @Override
  public String kind() {
    return "servicenow";
  }

  /** Each request counts against the instance's rate limit, and its polls show an outage. */
  @Override
  public Optional<Probe> probe() {
    return Optional.empty();
  }

  @Override
  public void warmUp(List<String> tables) {
    dictionary.hierarchy();
    hasJustAnswered.set(true);
    // There is time for about one, and the job would ask for the others a second time.
    tables.stream()
        .findFirst()
        .flatMap(dictionary::read)
        .ifPresent(first -> readAhead.put(first.table(), first));
  }

  @Override
  public String connect() {
    if (!hasJustAnswered.getAndSet(false)) {
      api.fewRows(TableHierarchy.QUERY, List.of(), 1, 0);
    }
    return "ServiceNow at " + client.description();
  }

  @Override
  public SystemLocation location() {
    return new SystemLocation(kind() + " " + client.description(), null);
  }

  @Override
  public List<String> problems(List<String> tables) {
    Set<String> problems = new LinkedHashSet<>();
    note(problems, planner.timeZone()::requireUtc);
    Set<String> all = new LinkedHashSet<>(tables);
    for (String table : tables) {
      note(
          problems,
          () -> relatedTables(table).forEach(relatedTable -> all.add(relatedTable.table())));
    }
    // Hidden rows and fields are no problem here, as visible_only can accept them. A table that
    // cannot be read at all is one.
    all.forEach(table -> note(problems, () -> incompleteReasons(table)));
    tables.forEach(table -> note(problems, () -> requireIndexedFields(table)));
    return List.copyOf(problems);
  }

  private static void note(Set<String> problems, Runnable check) {
    try {
      check.run();
    } catch (RefusedException e) {
      problems.add(e.reason());
    }
  }

  @Override
  public @Nullable String incompleteReason(String table) {
    List<String> incompleteReasons = incompleteReasons(table);
    return incompleteReasons.isEmpty() ? null : String.join("; ", incompleteReasons);
  }

  /** Reads the table's first page, which reveals missing roles and hidden rows and fields. */
  private List<String> incompleteReasons(String table) {
    TableDefinition definition = dictionary.get(table, any -> false);
    TableSchema schema = planner.schemaOf(definition);
    Set<String> hiddenFields = new TreeSet<>();
    PageResult first =
        page(
            Selection.of(schema),
            schema.key(),
            KeyRange.ALL,
            row ->
                schema.fields().names().stream()
                    .filter(name -> !row.fields().contains(name))
                    .forEach(hiddenFields::add));
    TableQuery oneRow =
        TableQuery.of(table, Condition.of(TableSchema.DEFAULT_KEY, Operator.EQUAL, "0"));
    return Stream.of(
            definition.visibility().incompleteReason(),
            first.visibility().incompleteReason(),
            api.count(oneRow).isPresent() ? null : TablePager.uncounted(table).incompleteReason(),
            hiddenFields.isEmpty()
                ? null
                : "access rules hide the fields " + hiddenFields + " of " + table)
        .filter(Objects::nonNull)
        .distinct()
        .toList();
  }

  /** An instance has thousands of tables, so only those of the settings are offered. */
  @Override
  public List<String> tables() {
    return settings.tables().keySet().stream().sorted().toList();
  }

  @Override
  public Set<String> views() {
    return tables().stream()
        .filter(name -> !dictionary.hierarchy().contains(name))
        .collect(Collectors.toSet());
  }

  @Override
  public SourceDefinition definition(String table) {
    List<String> indexed =
        dictionary.get(table, any -> true).indexedFields(planner.families().options(table));
    return SourceDefinition.ofIndexes(
        indexed.stream().map(field -> IndexDefinition.on(table, field)).toList());
  }

  private void requireIndexedFields(String table) {
    TableDefinition definition = dictionary.get(table, any -> true);
    for (String field : planner.families().options(table).indexed()) {
      if (!planner.schemaOf(definition).fields().contains(field)) {
        throw new RefusedException(
            "the instance's table " + table + " has no field " + field + " to index");
      }
    }
  }

  @Override
  public List<RelatedTable> relatedTables(String table) {
    return planner.families().relatedTables(table);
  }

  @Override
  public SourceTraits traits() {
    return new SourceTraits(
        /* metered= */ true, /* utcTimes= */ true, /* countsHiddenRows= */ true);
  }

  @Override
  public ConditionSupport conditions() {
    return new InstanceConditions(planner, api);
  }

  @Override
  public Optional<DeleteLogs> deleteLogs() {
    return Optional.of(new InstanceDeleteLogs(dictionary, planner.families()));
  }

  @Override
  public Optional<RelatedRows> relatedRows() {
    return Optional.of(new InstanceRelatedRows());
  }

  @Override
  public Optional<SourceCatalog> catalog() {
    return Optional.of(new InstanceCatalog(dictionary, planner.families(), api, pager));
  }

  @Override
  public Optional<TableSchema> schema(String table) {
    return Optional.ofNullable(readAhead.remove(table))
        .or(() -> dictionary.read(table))
        .map(planner::schemaOf);
  }

  @Override
  public boolean ignoresCase(String table, String column) {
    FieldDefinition field = dictionary.get(table, known -> known.has(column)).fields().get(column);
    return field != null && field.type() == ColumnType.TEXT;
  }

  public Dictionary dictionary() {
    return dictionary;
  }

  @Override
  public long count(Selection selection) {
    return required(selection, api.countInPieces(planner.plan(selection)));
  }

  @Override
  public long countBeforeSplit(Selection selection) {
    return required(selection, splitter.countAhead(planner.plan(selection)));
  }

  private static long required(Selection selection, Optional<Long> count) {
    return count.orElseThrow(
        () ->
            new RefusedException(
                "the instance does not count "
                    + selection.table()
                    + "; give the account a role that may read all of it"));
  }

  @Override
  public List<KeyRange> split(Selection selection, int parts) {
    return parts > 1 && selection.schema().key().equals(List.of(TableSchema.DEFAULT_KEY))
        ? splitter.split(planner.plan(selection), parts)
        : List.of(KeyRange.ALL);
  }

  @Override
  public PageResult page(
      Selection selection, List<String> order, KeyRange range, Consumer<Row> sink) {
    PageResult page = pager.page(ordered(selection, order), order, range, sink);
    return new PageResult(page.resumeAfter(), page.visibility().and(fieldsOf(selection)));
  }

  @Override
  public Visibility scan(Selection selection, KeyRange range, Consumer<Row> sink) {
    return pager
        .scan(ordered(selection, selection.schema().key()), range, sink)
        .and(fieldsOf(selection));
  }

  /** Incomplete if dictionary entries are hidden, since no row would reveal the missing fields. */
  private Visibility fieldsOf(Selection selection) {
    TableSchema wanted = selection.schema();
    return wanted.fields().size() == wanted.keyAndVersion().fields().size()
        ? Visibility.COMPLETE
        : dictionary.get(selection.table(), any -> true).visibility();
  }

  private TableQuery ordered(Selection selection, List<String> order) {
    TableQuery query = planner.plan(selection);
    if (order.stream().anyMatch(column -> query.schema().typeOf(column) == ColumnType.TIMESTAMP)) {
      planner.timeZone().requireUtc();
    }
    return query;
  }

  @Override
  public Visibility lookUp(Selection selection, Collection<Key> keys, Consumer<Row> sink) {
    return new KeyLookUp(pager, api)
        .find(ordered(selection, selection.schema().key()), keys, sink)
        .and(fieldsOf(selection));
  }

  @Override
  public Set<Key> hiddenKeys(Selection selection, Collection<Key> keys) {
    return new KeyLookUp(pager, api).hiddenKeys(planner.plan(selection), keys);
  }

  /** Hidden rows can make them too low or too few, which only makes a poll start earlier. */
  @Override
  public List<String> highest(Selection selection, String column, int rows) {
    TableSchema one =
        new TableSchema(
            selection.table(), selection.schema().key(), null, List.of(Column.undeclared(column)));
    Condition filled = selection.where().and(Condition.of(column, Operator.NOT_EMPTY));
    TableQuery query = planner.plan(new Selection(one, filled));
    Comparator<String> ascending = query.schema().typeOf(column)::compare;
    return query.pieces().stream()
        .flatMap(
            piece ->
                api.fewRows(piece, List.of("ORDERBYDESC" + column), HIGHEST_CANDIDATES, 0).stream())
        .map(row -> row.get(column))
        .filter(Objects::nonNull)
        .sorted(ascending.reversed())
        .limit(rows)
        .toList();
  }

  @Override
  public void close() {
    client.close();
  }
}
