package dev.converge.subscribe;

import dev.converge.broker.MessageConnection;
import java.time.Duration;
import java.util.Set;

/**
 * One subscribe task, apart from its target.
 *
 * @param maxBatchSize the most records in one commit
 * @param tables the tables that it accepts; empty for any
 * @param comparesVersions false if {@code compare_query} checks existence alone
 * @param keepDeleted how long rows that a compare deleted can be put back
 * @param messageDelay how long to wait for records that an upstream sends after their compare
 */
public record SubscribeSettings(
    String name,
    MessageConnection connection,
    int maxBatchSize,
    Set<String> tables,
    boolean comparesVersions,
    Duration keepDeleted,
    Duration messageDelay) {

  public static final int DEFAULT_BATCH_SIZE = 10_000;
  public static final Duration DEFAULT_KEEP_DELETED = Duration.ofDays(30);

  boolean accepts(String table) {
    return tables.isEmpty() || tables.contains(table);
  }

  String refusal(String table) {
    return "task " + name + " does not accept table " + table;
  }

  public static SubscribeSettings of(String name, MessageConnection connection) {
    return new SubscribeSettings(
        name, connection, DEFAULT_BATCH_SIZE, Set.of(), true, DEFAULT_KEEP_DELETED, Duration.ZERO);
  }
}
