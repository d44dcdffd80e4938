package dev.converge.database.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.converge.database.Mirror;
import dev.converge.testkit.MariaDb;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ServerCacheTest {
  private static final long DEFAULT_BUFFER_BYTES = 170 << 20;

  @ParameterizedTest
  @CsvSource({"128M, false", "1G, true"})
  void onlyALargeCacheHoldsThePagesOfAFullKeyOrderBuffer(String cache, boolean fits) {
    try (MariaDb server = MariaDb.launch("--innodb-buffer-pool-size=" + cache);
        Mirror mirror = new Mirror(server.newDatabase())) {
      assertThat(
              mirror.target.reordering().orElseThrow().newBuffer().fitsCache(DEFAULT_BUFFER_BYTES))
          .isEqualTo(fits);
    }
  }
}
