package dev.converge.share;

import static org.assertj.core.api.Assertions.assertThat;

import dev.converge.ledger.Ledger;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StampsTest {
  @Test
  void stampsNeverGoBackwardsThoughTheClockDoesAcrossARestart(@TempDir Path directory) {
    Instant noon = Instant.parse("2027-01-01T12:00:00Z");
    try (Ledger ledger = Ledger.inDirectory(directory)) {
      Stamps before = new Stamps(ledger, "q", Clock.fixed(noon, ZoneOffset.UTC));
      Stamps after = new Stamps(ledger, "q", Clock.fixed(noon.minusSeconds(3_600), ZoneOffset.UTC));
      assertThat(List.of(before.next(), before.next(), after.next(), after.next()))
          .startsWith(noon)
          .isSorted()
          .doesNotHaveDuplicates();
    }
  }
}
