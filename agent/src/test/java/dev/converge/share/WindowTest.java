package dev.converge.share;

import static org.assertj.core.api.Assertions.assertThat;

import dev.converge.record.Times;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import org.junit.jupiter.api.Test;

class WindowTest {
  private static final Instant NOON = Instant.parse("2020-01-01T12:00:00Z");

  private final Window window = new Window("100", Duration.ofSeconds(60));

  @Test
  void floorRisesOnlyAfterASweepThatBeganPastTheOverlap() {
    window.saw("200", NOON, Set.of());
    window.swept(NOON.plusSeconds(59), Set.of());
    assertThat(window.floor()).isEqualTo("100");
    window.swept(NOON.plusSeconds(61), Set.of());
    assertThat(window.floor()).isEqualTo("200");
  }

  @Test
  void floorWaitsForTheTransactionsThatWereOpenAndNoLaterOne() {
    window.saw("200", NOON, Set.of("slow"));
    window.swept(NOON.plusSeconds(3_600), Set.of("slow", "later"));
    assertThat(window.floor()).isEqualTo("100");
    window.swept(NOON.plusSeconds(3_601), Set.of("later"));
    assertThat(window.floor()).isEqualTo("200");
  }

  @Test
  void floorNeverRisesIntoTheFuture() {
    window.saw("2999-01-01 00:00:00", NOON, Set.of());
    window.swept(NOON.plusSeconds(61), Set.of());
    assertThat(Times.parse(window.floor())).isBeforeOrEqualTo(Instant.now());
  }
}
