package dev.converge.message;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.converge.record.Key;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The target's answer to a {@link Probe}. */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "answer")
@JsonSubTypes({
  @JsonSubTypes.Type(value = Probed.Prepared.class, name = "prepared"),
  @JsonSubTypes.Type(value = Probed.Differing.class, name = "differing"),
  @JsonSubTypes.Type(value = Probed.Counted.class, name = "counted"),
  @JsonSubTypes.Type(value = Probed.Matched.class, name = "matched"),
  @JsonSubTypes.Type(value = Probed.Undeleted.class, name = "undeleted")
})
public sealed interface Probed {
  /**
   * The scope as the target can compare it.
   *
   * @param lacks what the target lacks of the schema; a sentence each
   * @param warnings what a repair would set off; a sentence each
   */
  record Prepared(Scope scope, List<String> lacks, List<String> warnings) implements Probed {}

  /** The blocks to cut finer, the keys to read afresh, and why the scan may have missed rows. */
  record Differing(List<Long> blocks, List<Key> lacking, List<Key> suspects, @Nullable String doubt)
      implements Probed {}

  /** The rows in scope. */
  record Counted(long rows) implements Probed {}

  /** The keys of the rows that matched, and why there may be more. */
  record Matched(List<Key> keys, @Nullable String doubt) implements Probed {}

  /** How many copies there were, and why those that could not be put back could not. */
  record Undeleted(long rows, List<String> failures) implements Probed {}
}
