package dev.converge.table;

import dev.converge.record.Row;
import dev.converge.record.TableSchema;
import dev.converge.record.condition.ConditionSupport;
import dev.converge.record.definition.SourceDefinition;
import dev.converge.table.capability.DeleteLogs;
import dev.converge.table.capability.RelatedRows;
import dev.converge.table.capability.SourceCatalog;
import dev.converge.table.capture.ChangeLog;
import dev.converge.table.capture.LogSettings;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A system whose tables Share reads and publishes. A source implements the abstract methods; the
 * others have safe defaults, and those that return an {@code Optional} offer a capability.
 */
public interface Source extends TableReader {
  /** Tells, without reading a table's values again, whether it has changed since some moment. */
  interface ChangeCheck {
    /**
     * Whether the table now holds just the rows that one full read since that moment gave. False if
     * that is not certain.
     */
    boolean isUnchanged(long rowsRead);
  }

  /** The names of its tables and views, parents before the tables that refer to them. */
  List<String> tables();

  /** Reads and keeps what a job on these tables will need first, while its command still starts. */
  default void warmUp(List<String> tables) {}

  /** Counts the rows that are about to be split and read. */
  default long countBeforeSplit(Selection selection) {
    return count(selection);
  }

  /** The tables that each table refers to by foreign keys; empty if the system cannot tell. */
  default Optional<Map<String, Set<String>>> parents() {
    return Optional.empty();
  }

  /** The same for one table, without reading the others; none if the system cannot tell. */
  default Set<String> parentsOf(String table) {
    return Set.of();
  }

  /**
   * Reads one page: the first rows of a range, as many as can be read quickly.
   *
   * @param order the selected columns that order the rows and bound the range: the key, or a polled
   *     column and then the key
   */
  PageResult page(Selection selection, List<String> order, KeyRange range, Consumer<Row> sink);

  /** The highest value of a column among the selected rows, or null if there is none. */
  default @Nullable String highest(Selection selection, String column) {
    return highest(selection, column, 1).stream().findFirst().orElse(null);
  }

  /** A column's highest values, descending, from at most that many rows. */
  List<String> highest(Selection selection, String column, int rows);

  /**
   * Identifies the other transactions that are open now, if the system tells. Each may still commit
   * rows behind a poll's position.
   */
  default Set<String> openTransactions() {
    return Set.of();
  }

  /** Whether a database has open transactions that {@link #openTransactions} does not name. */
  default boolean hidesTransactions() {
    return false;
  }

  /** The tables that the settings share along with this one, each after the one it links to. */
  default List<RelatedTable> relatedTables(String table) {
    return List.of();
  }

  /**
   * The schema that the latest read found, if it is known without a query. During a {@link #page},
   * it is the schema of the rows being read.
   */
  default Optional<TableSchema> lastSeen(String table) {
    return Optional.empty();
  }

  /** The columns that the last {@link #schema} left out because the account may not read them. */
  default HiddenColumns hiddenColumns(String table) {
    return HiddenColumns.NONE;
  }

  /** Whether conditions on this column ignore letter case. */
  default boolean ignoresCase(String table, String column) {
    return false;
  }

  /** How a table is defined now, beyond its schema. */
  default SourceDefinition definition(String table) {
    return SourceDefinition.NONE;
  }

  /** What a table has that no definition carries, such as "trigger audit". */
  default List<String> otherObjects(String table) {
    return List.of();
  }

  /** The last number that each of a table's identities has given out, by column. */
  default Map<String, Long> lastIdentities(String table) {
    return Map.of();
  }

  /** The objects that are no tables and belong to none, such as "function balance". */
  default List<String> schemaObjects() {
    return List.of();
  }

  default ConditionSupport conditions() {
    return ConditionSupport.DEFAULT;
  }

  default SourceTraits traits() {
    return SourceTraits.DEFAULT;
  }

  /**
   * A check for changes from now on, to a table whose pages will be read in the order of this key.
   */
  default Optional<ChangeCheck> changeCheck(String table, List<String> key) {
    return Optional.empty();
  }

  default Optional<DeleteLogs> deleteLogs() {
    return Optional.empty();
  }

  default Optional<RelatedRows> relatedRows() {
    return Optional.empty();
  }

  default Optional<SourceCatalog> catalog() {
    return Optional.empty();
  }

  default Optional<ChangeLog> changeLog(LogSettings settings) {
    return Optional.empty();
  }
}
