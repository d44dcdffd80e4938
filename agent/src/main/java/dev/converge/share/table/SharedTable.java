package dev.converge.share.table;

import dev.converge.message.execution.Coverage;
import dev.converge.message.execution.Scope;
import dev.converge.record.Key;
import dev.converge.record.Row;
import dev.converge.record.TableSchema;
import dev.converge.record.condition.Condition;
import dev.converge.table.KeyRange;
import dev.converge.table.PageResult;
import dev.converge.table.RefusedException;
import dev.converge.table.Selection;
import dev.converge.table.Source;
import dev.converge.table.Visibility;
import java.time.Instant;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a source table as they are mirrored: those that match its condition and are not
 * soft-deleted, with its columns mapped. It takes and returns the target's names. Any thread may
 * use it.
 */
public final class SharedTable implements RowSource {
  private final Source source;
  private final SharedDescription description;
  private final TableSettings settings;
  private final Relation relation;

  /**
   * How a related table is linked to its parent tables.
   *
   * @param rows the only rows of it that may be read
   * @param shortRows the same for look-ups and the target, or a wider condition if that is long
   * @param parents its parent tables. A row with no parent in any of them counts as deleted.
   */
  public record Relation(Condition rows, Condition shortRows, List<ParentTable> parents) {
    static final Relation NONE = new Relation(Condition.ALL, Condition.ALL, List.of());
  }

  SharedTable(Source source, SharedDescription description, Relation relation) {
    this(source, description, description.settings(), relation);
  }

  private SharedTable(
      Source source, SharedDescription description, TableSettings settings, Relation relation) {
    this.source = source;
    this.description = description;
    this.settings = settings;
    this.relation = relation;
  }

  /** The same table, but with another condition and only these parents. */
  SharedTable narrowed(Condition condition, List<ParentTable> parents) {
    return new SharedTable(
        source,
        description,
        settings.withCondition(condition),
        new Relation(relation.rows(), relation.shortRows(), parents));
  }

  SharedTable requireWritable() {
    description.requireWritable();
    return this;
  }

  public SharedDescription description() {
    return description;
  }

  @Override
  public boolean isSetByFlags() {
    return description.isSetByFlags();
  }

  @Override
  public Coverage coverage() {
    return description.coverage();
  }

  @Override
  public @Nullable String whyColumnsAreHidden() {
    return description.whyColumnsAreHidden();
  }

  @Override
  public TableSettings settings() {
    return settings;
  }

  @Override
  public TableSchema schema() {
    return description.schema();
  }

  public String name() {
    return schema().table();
  }

  public ColumnMapping columnMapping() {
    return description.columnMapping();
  }

  public Relation relation() {
    return relation;
  }

  /** Streams these columns of all its rows, which is the only way to look one up without a key. */
  public Visibility scanAll(TableSchema columns, Consumer<Row> sink) {
    RowFilter filter = rowFilter(columns, SharedTable::lookUp, sink);
    return source
        .scan(filter.selecting(rows(Condition.ALL)), KeyRange.ALL, filter::add)
        .and(filter.finish());
  }

  /** Whether its rows may be compared whole, if the target's table turns out to have no key. */
  public boolean canDoWithoutKey() {
    return settings.mapping().key().isEmpty()
        && settings.live() == null
        && settings.deletes().queries().isEmpty()
        && !settings.insertOnly()
        && !source.traits().metered();
  }

  /** Whether its rows belong to rows of other tables. */
  public boolean isRelated() {
    return !relation.parents().isEmpty();
  }

  /** Its parent tables, as the target is told of them. */
  public List<Scope.Owner> owners() {
    return relation.parents().stream().map(ParentTable::asOwner).toList();
  }

  /** Whether some of the source's rows may be excluded from the mirror. */
  public boolean isFiltered() {
    return !settings.condition().isAll() || needsRowFilter();
  }

  public Optional<Source.ChangeCheck> changeCheck() {
    return source.changeCheck(settings().name(), description.sharedSchema().key());
  }

  List<KeyRange> split(TableSchema columns, int parts) {
    return source.split(new Selection(sharedAmong(columns), rows(Condition.ALL)), parts);
  }

  public PageResult page(KeyRange range, Consumer<Row> sink) {
    RowFilter filter = rowFilter(schema(), SharedTable::lookUp, sink);
    PageResult page =
        source.page(
            filter.selecting(rows(Condition.ALL)),
            description.sharedSchema().key(),
            range,
            filter::add);
    return new PageResult(page.resumeAfter(), page.visibility().and(filter.finish()));
  }

  /** Why the account may not see all of the table, or null. */
  public @Nullable String incompleteReason() {
    return source.incompleteReason(settings.name());
  }

  /** The source's count, which includes the rows that a {@link RowFilter} would drop. */
  public long countUnfiltered(Condition where) {
    return source.count(unfiltered(where));
  }

  private Selection unfiltered(Condition where) {
    return new Selection(description.sharedSchema(), rows(where));
  }

  /** About how many rows a bulk share sends, if the source tells. */
  public long estimate() {
    try {
      return source.countBeforeSplit(unfiltered(Condition.ALL));
    } catch (RefusedException e) {
      return 0;
    }
  }

  /** Whether the source shows no row at all. False for a related table, as empty is usual there. */
  public boolean looksEmpty() {
    if (schema().isKeyless()) {
      return source.count(Selection.of(description.sharedSchema())) == 0;
    }
    if (isRelated()) {
      return false;
    }
    AtomicBoolean any = new AtomicBoolean();
    source.page(
        Selection.of(description.sharedSchema().keeping(name -> false)),
        description.sharedSchema().key(),
        KeyRange.ALL,
        row -> any.set(true));
    return !any.get();
  }

  @Override
  public Visibility lookUp(TableSchema columns, Collection<Key> keys, Consumer<Row> sink) {
    return rowFilter(columns, SharedTable::lookUp, sink)
        .lookUp(rows(relation.shortRows(), Condition.ALL), keys);
  }

  @Override
  public Visibility lookUpIgnoringCondition(
      TableSchema columns, Collection<Key> keys, Consumer<Row> sink) {
    return canRowsLeaveCondition()
        ? rowFilter(columns, SharedTable::lookUpIgnoringCondition, sink)
            .lookUp(relation.shortRows(), keys)
        : Visibility.COMPLETE;
  }

  boolean canRowsLeaveCondition() {
    return !settings.condition().isAll()
        || relation.parents().stream().anyMatch(parent -> parent.table().canRowsLeaveCondition());
  }

  /** Includes each related row that the source shows, since its parent may be hidden. */
  @Override
  public Set<Key> hiddenKeys(Collection<Key> keys) {
    Selection keyed =
        new Selection(
            description.sharedSchema().keeping(name -> false),
            rows(relation.shortRows(), Condition.ALL));
    Set<Key> hiddenKeys = new HashSet<>(source.hiddenKeys(keyed, keys));
    if (isRelated()) {
      source.lookUp(keyed, keys, row -> hiddenKeys.add(description.sharedSchema().keyOf(row)));
    }
    return hiddenKeys;
  }

  @Override
  public List<String> formerTables() {
    return description.context().formerTables();
  }

  @Override
  public Set<Key> movedKeys(Collection<Key> keys) {
    return formerTables().isEmpty()
        ? Set.of()
        : source.catalog().orElseThrow().movedKeys(settings.name(), keys);
  }

  public Source source() {
    return source;
  }

  /** All columns of the rows that a poll watches, whether or not they are to be mirrored. */
  public Selection polledRows() {
    return new Selection(description.sourceSchema(), relation.rows());
  }

  /**
   * Reads a page of rows for a poll, whether or not they are to be mirrored.
   *
   * @param column what orders them before their key does; null for only the key
   * @param sink takes each row and its values in the ordering columns. A filtered table's rows are
   *     looked up afterwards, so they may have only enough columns to reveal a change.
   */
  public PageResult pollPage(
      @Nullable String column, Condition rows, KeyRange range, BiConsumer<Row, Key> sink) {
    List<String> order =
        Stream.concat(Stream.ofNullable(column), description.sharedSchema().key().stream())
            .distinct()
            .toList();
    boolean keysAndVersionsOnly =
        source.traits().metered()
            && isFiltered()
            && (description.sharedSchema().version() != null || isRelated());
    Predicate<String> isShared =
        (keysAndVersionsOnly
                    ? description.sharedSchema().keyAndVersion()
                    : description.sharedSchema())
                .fields()
            ::contains;
    boolean orderIsShared = isShared.test(order.get(0));
    return source.page(
        new Selection(description.sourceSchema().keeping(isShared.or(order::contains)), rows),
        order,
        range,
        row ->
            sink.accept(
                columnMapping().toTarget(orderIsShared ? row : ColumnMapping.keep(row, isShared)),
                new Key(order.stream().map(name -> String.valueOf(row.get(name))).toList())));
  }

  @Override
  public Instant asOf(Instant now) {
    return now;
  }

  @Override
  public boolean isCurrent() {
    return true;
  }

  Condition rows(Condition where) {
    return rows(relation.rows(), where);
  }

  /** The rows of a scope that match the table's condition, and one in the target's names. */
  Condition rows(Condition scope, Condition where) {
    TargetConditions.requireEvaluable(schema(), where);
    return scope.and(settings.condition()).and(where.renamed(columnMapping().names()::unmap));
  }

  boolean needsRowFilter() {
    return isRelated() || !softDeleteConditions().isEmpty();
  }

  /** The conditions under which the table's own rows count as deleted. */
  private List<Condition> softDeleteConditions() {
    return settings.deletes().queries().stream()
        .filter(query -> query.table().equals(settings.name()))
        .map(TableSettings.DeleteQuery::condition)
        .toList();
  }

  /** A filter that yields only shared columns, whatever a request asks for. */
  RowFilter rowFilter(
      TableSchema columns, RowFilter.ParentLookUp parentLookUp, Consumer<Row> sink) {
    Predicate<String> wanted = sharedAmong(columns).fields()::contains;
    return new RowFilter(
        source,
        description.sourceSchema(),
        wanted,
        softDeleteConditions(),
        relation.parents(),
        parentLookUp,
        row -> sink.accept(columnMapping().toTarget(row)));
  }

  /** The key and those of these columns that are shared, by the source's names. */
  private TableSchema sharedAmong(TableSchema columns) {
    return description
        .sharedSchema()
        .keeping(name -> columns.fields().contains(columnMapping().names().map(name)));
  }
}
