package dev.converge.servicenow.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.Random;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ResponseBodyTest {
  private static final int LIMIT = 16 << 20;

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void partsAreJoinedInOrder(boolean isGzip) throws IOException {
    byte[] plain = new byte[200_000];
    new Random(1).nextBytes(plain);
    ResponseBody body = received(isGzip ? gzip(plain) : plain, 7);

    assertThat(body.content(isGzip)).isEqualTo(plain);
    assertThat(body.content(isGzip)).isEqualTo(plain);
  }

  @Test
  void emptyBodyMayClaimToBeCompressed() {
    assertThat(new ResponseBody().content(true)).isEmpty();
  }

  @Test
  void compressedBodyWithoutItsLastByteIsRefused() throws IOException {
    byte[] whole = gzip(new byte[1_000]);
    ResponseBody body = received(Arrays.copyOf(whole, whole.length - 1), 7);

    assertThatThrownBy(() -> body.content(true))
        .isInstanceOf(TruncatedResponseException.class)
        .hasMessageContaining("broke off");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void limitAppliesToTheDecompressedSize(boolean isGzip) throws IOException {
    byte[] largest = new byte[LIMIT];
    byte[] over = new byte[LIMIT + 1];

    assertThat(received(isGzip ? gzip(largest) : largest, 1 << 16).content(isGzip).length)
        .isEqualTo(LIMIT);
    ResponseBody body = received(isGzip ? gzip(over) : over, 1 << 16);
    assertThatThrownBy(() -> body.content(isGzip))
        .isInstanceOf(TruncatedResponseException.class)
        .hasMessageContaining("over 16 MB");
  }

  private static ResponseBody received(byte[] bytes, int partSize) {
    ResponseBody body = new ResponseBody();
    for (int start = 0; start < bytes.length; start += partSize) {
      body.add(Arrays.copyOfRange(bytes, start, Math.min(bytes.length, start + partSize)));
    }
    return body;
  }

  private static byte[] gzip(byte[] plain) throws IOException {
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(packed)) {
      out.write(plain);
    }
    return packed.toByteArray();
  }
}
