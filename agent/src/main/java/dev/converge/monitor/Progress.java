package dev.converge.monitor;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import dev.converge.message.Scope;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What the monitor remembers of an execution besides its counts. It is stored as JSON. */
@JsonAutoDetect(fieldVisibility = JsonAutoDetect.Visibility.ANY)
final class Progress {
  /** Why an execution can be held. Each needs an approval of its own. */
  enum Hold {
    OVERWRITES,
    DELETES
  }

  /** Whether anything may be written. */
  boolean repair;

  /** The scope as the target amended it. */
  @Nullable Scope scope;

  int lastRequest;

  /** Changed rows whose version is not simply behind, and how many differ in each column. */
  long overwrites;

  Map<String, Long> blame = new TreeMap<>();

  /** Rows to delete, and whether any is so merely because the source did not show it. */
  long doomed;

  boolean doomedUnmatched;

  boolean measured;
  boolean sourceEmpty;
  long targetRows;
  @Nullable String doubt;

  /** Differences that are no key's, such as a column that the target lacks. */
  List<String> faults = new ArrayList<>();

  @Nullable Hold hold;
  Set<Hold> approved = new HashSet<>();

  private int partsThrough;
  private Set<Integer> partsAhead = new HashSet<>();
  private @Nullable Integer lastPart;

  /** Notes a first-pass part, and says whether it is new. */
  boolean addPart(int part, boolean last) {
    if (part <= partsThrough || !partsAhead.add(part)) {
      return false;
    }
    while (partsAhead.remove(partsThrough + 1)) {
      partsThrough++;
    }
    if (last) {
      lastPart = Math.max(part, requireNonNullElse(lastPart, 0));
    }
    return true;
  }

  boolean hasEveryPart() {
    return lastPart != null && partsThrough >= lastPart && partsAhead.isEmpty();
  }

  int firstPartAwaited() {
    return partsThrough + 1;
  }
}
