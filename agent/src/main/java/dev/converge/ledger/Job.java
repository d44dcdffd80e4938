package dev.converge.ledger;

import java.time.format.DateTimeFormatter;
import dev.converge.message.Depth;
import java.time.Instant;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import dev.converge.message.Scope;
import java.util.Set;
import java.util.UUID;
import java.time.ZoneOffset;

/**
 * A piece of work that a command or a schedule hands to a queue's active Share.
 *
 * @param table the source's name for it; null for all that a file or a share holds
 * @param sent records that the broker has confirmed
 * @param total how many there are to send, where that is known
 * @param skipped records that could not be read or sent
 * @param cause why it failed
 * @param progress where to resume it; only Share reads it
 */
public record Job(
    String id,
    String queue,
    Kind kind,
    @Nullable String table,
    Options options,
    State state,
    Instant createdAt,
    long sent,
    @Nullable Long total,
    long skipped,
    @Nullable String cause,
    @Nullable String progress) {

  private static final DateTimeFormatter DAY =
      DateTimeFormatter.ofPattern("uuMMdd", Locale.ROOT).withZone(ZoneOffset.UTC);

  /** What a job does. */
  public enum Kind {
    SHARE,
    /** Shares the export file that was put in the data directory under the job's id. */
    FILE,
    AUDIT,
    COMPARE,
    /** Finds only rows to delete. */
    DELETES,
    UNDELETE
  }

  /** Where a job stands. It is done once its executions have begun. */
  public enum State {
    WAITING,
    RUNNING,
    DONE,
    FAILED
  }

  /**
   * How to do it.
   *
   * @param depth null for the source's default
   * @param repair whether a compare repairs, or a share is audited and repaired
   * @param subject the share to audit, or the execution to undo
   */
  public record Options(
      @Nullable Depth depth,
      @Nullable String where,
      boolean repair,
      Set<Scope.Option> flags,
      @Nullable String subject) {

    public static Options repairing(boolean repair) {
      return new Options(null, null, repair, Set.of(), null);
    }

    public static Options on(String subject) {
      return new Options(null, null, true, Set.of(), subject);
    }
  }

  public static Job create(String queue, Kind kind, @Nullable String table, Options options) {
    return new Job(
        newId(), queue, kind, table, options, State.WAITING, Instant.now(), 0, null, 0, null, null);
  }

  /** An id for a job or an execution: the day, and 48 random bits. */
  public static String newId() {
    return DAY.format(Instant.now()) + "-" + UUID.randomUUID().toString().substring(24);
  }

  public boolean hasEnded() {
    return state == State.DONE || state == State.FAILED;
  }
}
