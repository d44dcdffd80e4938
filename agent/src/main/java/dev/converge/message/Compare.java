package dev.converge.message;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.converge.record.Key;
import dev.converge.record.Row;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A question to the target, which answers it with one {@link Ack}.
 *
 * @param probe a question other than the lists
 */
public record Compare(
    @JsonUnwrapped Reference reference,
    @JsonUnwrapped Lists lists,
    @Nullable Scope scope,
    @Nullable Probe probe,
    @Nullable Remarks source)
    implements Body {

  /**
   * What the source holds of some keys.
   *
   * @param absent keys that must not exist, and are deleted if they do
   * @param gone keys that the source lacks, to be reported if they exist
   * @param left keys of rows that the source still has, but outside the table's condition
   * @param records the content of keys in {@code present}, where versions do not suffice
   */
  public record Lists(
      List<Entry> present, List<Key> absent, List<Key> gone, List<Entry> left, List<Row> records) {
    public static final Lists NONE = of(List.of(), List.of());

    public static Lists of(List<Entry> present, List<Key> gone) {
      return new Lists(present, List.of(), gone, List.of(), List.of());
    }

    public Lists withPresent(List<Entry> other) {
      return new Lists(other, absent, gone, left, records);
    }
  }

  /** Naming the lists here keeps Jackson from buffering them, as it does what is unwrapped. */
  @JsonCreator
  static Compare read(
      @JsonUnwrapped Reference reference,
      @JsonProperty("present") List<Entry> present,
      @JsonProperty("absent") List<Key> absent,
      @JsonProperty("gone") List<Key> gone,
      @JsonProperty("left") List<Entry> left,
      @JsonProperty("records") List<Row> records,
      @JsonProperty("scope") @Nullable Scope scope,
      @JsonProperty("probe") @Nullable Probe probe,
      @JsonProperty("source") @Nullable Remarks source) {
    return new Compare(
        reference, new Lists(present, absent, gone, left, records), scope, probe, source);
  }

  public static Compare probing(
      Reference reference, @Nullable Scope scope, Probe probe, @Nullable Remarks source) {
    return new Compare(reference, Lists.NONE, scope, probe, source);
  }

  @Override
  public String action() {
    return "compare";
  }
}
