package dev.converge.message;

import dev.converge.record.Condition;
import dev.converge.record.TableSchema;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What an execution of our own Share covers, in the target's names. Every compare and request
 * carries it, so either side can answer one with no memory of the others.
 *
 * @param condition the table's own condition
 * @param where what narrows this one execution
 * @param owners for a table of comments or attachments, whose records its rows must belong to
 */
public record Scope(
    Definition schema,
    Depth depth,
    @Nullable String condition,
    @Nullable String where,
    Set<Option> options,
    List<Owner> owners) {

  /** The records of a table inside its condition, and the column that names one. */
  public record Owner(String column, String table, List<String> key, @Nullable String condition) {}

  public Scope(
      Definition schema,
      Depth depth,
      @Nullable String condition,
      @Nullable String where,
      Set<Option> options) {
    this(schema, depth, condition, where, options, List.of());
  }

  /** What else the two sides must agree on. */
  public enum Option {
    /** Report the differing values. */
    SHOW_VALUES,
    /** Report the statement that would repair each difference. */
    SQL,
    /** Rows that the source lacks, or that left its condition, are to be deleted. */
    UNMATCHED,
    /** Deletes are off, so even a row that a poll saw leave is at most refreshed. */
    REFRESH_ONLY,
    /** Look only for rows that the source lacks. */
    EXTRA_ONLY,

    /** The rows' records were deleted, so they go even if the source still has them. */
    ORPHANS,
    /** The target cannot tell an empty text from NULL. */
    EMPTY_IS_NULL
  }

  public boolean has(Option option) {
    return options.contains(option);
  }

  /** The rows that are compared. */
  public Condition rows() {
    return Condition.parse(condition).and(Condition.parse(where));
  }

  /** The columns that the depth compares. */
  public TableSchema compared(String table) {
    TableSchema all = schema.schemaOf(table);
    return switch (depth) {
      case COUNT, KEYS -> all.keeping(name -> false);
      case VERSIONS -> all.keyAndVersion();
      case CONTENT -> all;
    };
  }
}
