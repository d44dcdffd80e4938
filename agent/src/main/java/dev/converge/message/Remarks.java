package dev.converge.message;

import dev.converge.record.Key;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What Share wants the monitor to know. It rides on a compare, and the ack echoes it.
 *
 * @param plan opens an execution that was not announced
 * @param rows how many rows the source has in scope
 * @param empty whether the source's table has no rows at all
 * @param doubt why the source may have rows that it did not show
 * @param deferred requested keys for which this answer had no room
 */
public record Remarks(
    @Nullable Plan plan,
    @Nullable Long rows,
    boolean empty,
    @Nullable String doubt,
    List<Key> deferred) {

  public static final Remarks NONE = new Remarks(null, null, false, null, List.of());

  public static Remarks opening(Plan plan) {
    return new Remarks(plan, null, false, null, List.of());
  }

  public static Remarks counted(@Nullable Long rows, boolean empty, @Nullable String doubt) {
    return new Remarks(null, rows, empty, doubt, List.of());
  }

  public static Remarks lookedUp(@Nullable String doubt, List<Key> deferred) {
    return new Remarks(null, null, false, doubt, deferred);
  }
}
