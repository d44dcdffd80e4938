package dev.converge.share;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The stretch of a polled column in which a commit can still turn up. Everything past its floor is
 * read again at each sweep. The floor rises to a value only when a whole sweep has begun after two
 * things: the overlap has passed since that value was seen, and every transaction that was open
 * then has ended. One thread owns it.
 */
final class Window {
  private final Duration overlap;
  private final Deque<Mark> marks = new ArrayDeque<>();
  private @Nullable String floor;

  private record Mark(String value, Instant seenAt, Set<String> open) {}

  Window(@Nullable String floor, Duration overlap) {
    this.floor = floor;
    this.overlap = overlap;
  }

  @Nullable String floor() {
    return floor;
  }

  /** Notes the highest value that a sweep saw, and the transactions open just after it. */
  void saw(String highest, Instant now, Set<String> open) {
    String value = Overlap.notInFuture(highest);
    Mark last = marks.peekLast();
    // A few marks to an overlap are enough, and behind a stuck transaction they pile up slowly.
    if (last == null
        || (!last.value().equals(value)
            && last.seenAt().plus(overlap.dividedBy(8)).isBefore(now))) {
      marks.add(new Mark(value, now, open));
    }
  }

  /** Raises the floor after a sweep that began at that time, with those transactions open. */
  void swept(Instant began, Set<String> openThen) {
    while (!marks.isEmpty()
        && marks.getFirst().seenAt().plus(overlap).isBefore(began)
        && Collections.disjoint(marks.getFirst().open(), openThen)) {
      floor = marks.removeFirst().value();
    }
  }
}
