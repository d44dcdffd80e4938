package dev.converge.message;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThatCode;

import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ParserFuzzTest {
  private final Random random = new Random(1);

  @Test
  void mutatedInputIsReadOrRefusedButBreaksNoParser() {
    for (int i = 0; i < 20_000; i++) {
      StringBuilder text = new StringBuilder(sample());
      for (int edits = random.nextInt(4); edits > 0; edits--) {
        text.replace(random.nextInt(text.length() + 1), text.length(), "");
        String other = sample();
        text.append(other, random.nextInt(other.length()), other.length());
      }
      String whole = sample();
      int at = random.nextInt(whole.length());
      String piece = text.substring(text.length() - Math.min(text.length(), random.nextInt(8)));
      String patched =
          whole.substring(0, at)
              + piece
              + whole.substring(Math.min(whole.length(), at + random.nextInt(8)));
      for (String input : List.of(text.toString(), patched)) {
        assertThatCode(() -> ParserFuzz.fuzzerTestOneInput(input.getBytes(UTF_8)))
            .as(input)
            .doesNotThrowAnyException();
      }
    }
  }

  private String sample() {
    return ParserFuzz.SAMPLES.get(random.nextInt(ParserFuzz.SAMPLES.size()));
  }
}
