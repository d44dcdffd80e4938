package dev.converge.broker;

import dev.converge.status.Threads;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * Tells a standby from a rival.
 *
 * @param subject what a rival has another of, such as "ledger"
 * @param identity equal for agents that may stand in for each other; may throw an {@link
 *     OutageException}
 */
public record Claim(String subject, Supplier<String> identity) {
  private static final Duration SECOND_LOOK = Duration.ofMillis(300);

  Marks marks(Broker broker, String queue) {
    return new Marks(broker, queue, identity);
  }

  /** Why this agent must not stand by for the queue's consumer. Another program is no rival. */
  Optional<String> objection(Broker broker, String queue) {
    Marks marks = marks(broker, queue);
    // A consumer that is just leaving loses its marks one after the other.
    for (int look = 0; look < 2; look++) {
      Threads.sleep(SECOND_LOOK.multipliedBy(look));
      if (!marks.showAnAgent() || marks.showOneOfUs()) {
        return Optional.empty();
      }
    }
    return Optional.of(
        "queue %s is served by an agent with another %s, and can have only one; use that agent's settings, or another queue"
            .formatted(broker.queues().base(), subject));
  }
}
