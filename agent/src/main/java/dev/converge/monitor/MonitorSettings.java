package dev.converge.monitor;

import java.time.Duration;

/**
 * How executions are run and kept.
 *
 * @param maxRounds the most passes of one execution, the first included
 * @param foldInterval how often stored acks are swept up and deadlines checked
 * @param requestTimeout the silence after which a request is first asked again
 * @param deadline the silence after which an execution fails
 * @param retention how long ended executions and bulk shares are kept
 */
public record MonitorSettings(
    int maxRounds,
    Duration foldInterval,
    Duration requestTimeout,
    Duration deadline,
    Duration retention) {

  public static final MonitorSettings DEFAULT =
      new MonitorSettings(
          5,
          Duration.ofSeconds(5),
          Duration.ofMinutes(1),
          Duration.ofHours(1),
          Duration.ofDays(60));
}
