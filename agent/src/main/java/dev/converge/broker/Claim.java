package dev.converge.broker;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.converge.status.Threads;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;

/**
 * Tells a standby from a rival. A queue's consumer holds two empty exclusive queues, which go with
 * its connection: one says that it is an agent, and the other's name says on whose behalf.
 *
 * @param subject what a rival has another of, such as "ledger"
 * @param identity equal for agents that may stand in for each other; may throw an {@link
 *     OutageException}
 */
public record Claim(String subject, Supplier<String> identity) {
  private static final Duration SECOND_LOOK = Duration.ofMillis(300);

  /** Leaves room for the suffix within the 255 bytes of a name. */
  private static final int LONGEST_STEM = 240;

  /** The names of the two queues. */
  List<String> marks(String queue) {
    String digest =
        UUID.nameUUIDFromBytes(identity.get().getBytes(UTF_8)).toString().substring(0, 8);
    String held =
        queue.getBytes(UTF_8).length > LONGEST_STEM
            ? UUID.nameUUIDFromBytes(queue.getBytes(UTF_8)) + ".held"
            : queue + ".held";
    return List.of(held + "." + digest, held);
  }

  /** Why this agent must not stand by for the queue's consumer. Another program is no rival. */
  Optional<String> objection(Broker broker, String queue) {
    List<String> marks = marks(queue);
    // A consumer that is just leaving loses its marks one after the other.
    for (int look = 0; look < 2; look++) {
      Threads.sleep(SECOND_LOOK.multipliedBy(look));
      if (broker.isLocked(marks.get(0)) || !broker.isLocked(marks.get(1))) {
        return Optional.empty();
      }
    }
    return Optional.of(
        "queue %s is served by an agent with another %s, and can have only one; use that agent's settings, or another queue"
            .formatted(broker.queues().base(), subject));
  }
}
