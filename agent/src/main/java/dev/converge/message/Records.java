package dev.converge.message;

import dev.converge.record.Row;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Records to upsert or delete.
 *
 * @param expect null unless this is a repair
 * @param unreadable the records that could not be read, which cost no other
 */
public record Records(
    Write write, List<Row> rows, @Nullable List<Entry> expect, List<Unreadable> unreadable)
    implements Body {

  /** What is to be done with them. */
  public enum Write {
    UPSERT,
    INSERT_ONLY,
    DELETE
  }

  /** A record as it came, and what is wrong with it. */
  public record Unreadable(String text, String reason) {}

  public static Records of(Write write, List<Row> rows) {
    return new Records(write, rows, null, List.of());
  }

  @Override
  public String action() {
    if (write == Write.DELETE) {
      return "delete";
    }
    return expect == null ? "bulk" : "repair";
  }

  Records withEmptyAsNull() {
    return new Records(write, rows.stream().map(Row::withEmptyAsNull).toList(), expect, unreadable);
  }
}
