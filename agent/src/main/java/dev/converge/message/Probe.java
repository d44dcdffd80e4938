package dev.converge.message;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.converge.record.Key;
import java.util.List;

/** What a compare of our own Share can ask, other than its lists. */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "ask")
@JsonSubTypes({
  @JsonSubTypes.Type(value = Probe.Prepare.class, name = "prepare"),
  @JsonSubTypes.Type(value = Probe.Digests.class, name = "digests"),
  @JsonSubTypes.Type(value = Probe.Release.class, name = "release"),
  @JsonSubTypes.Type(value = Probe.Count.class, name = "count"),
  @JsonSubTypes.Type(value = Probe.Match.class, name = "match"),
  @JsonSubTypes.Type(value = Probe.Undelete.class, name = "undelete")
})
public sealed interface Probe {
  /** Agree on the scope, and start scanning it. */
  record Prepare() implements Probe {}

  /** Which of these blocks differ? */
  record Digests(String summary) implements Probe {}

  /** The scan is no longer needed. */
  record Release() implements Probe {}

  /** How many rows are in scope? If that is not needed, the ack only carries Share's remarks. */
  record Count(boolean needed) implements Probe {}

  /** Which rows in scope have one of these values in these columns? They may have been deleted. */
  record Match(List<String> columns, List<Key> values) implements Probe {}

  /** Put back the rows that this execution deleted. */
  record Undelete(String execution) implements Probe {}
}
