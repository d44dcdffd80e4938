package dev.converge.servicenow.http;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.zip.GZIPInputStream;
import org.jspecify.annotations.Nullable;

/** The body of one response, up to a limit on its size. Any thread may call it. */
final class ResponseBody {
  private static final int MAX_BYTES = 16 << 20;
  private static final int INFLATER_BYTES = 64 << 10;

  private final List<InputStream> parts = new ArrayList<>();
  private int received;
  private byte @Nullable [] content;

  static TruncatedResponseException brokenOff() {
    return new TruncatedResponseException("the answer broke off");
  }

  synchronized void add(byte[] part) {
    if (received <= MAX_BYTES) {
      parts.add(new ByteArrayInputStream(part));
      received += part.length;
    }
  }

  synchronized boolean isEmpty() {
    return received == 0;
  }

  /** Call it once all parts are there. It throws if they are not whole, or too large. */
  synchronized byte[] content(boolean isGzip) {
    if (content == null) {
      InputStream sent = new SequenceInputStream(Collections.enumeration(parts));
      try (InputStream plain =
          isGzip && !isEmpty() ? new GZIPInputStream(sent, INFLATER_BYTES) : sent) {
        content = plain.readNBytes(MAX_BYTES + 1);
      } catch (IOException e) {
        throw brokenOff();
      }
      parts.clear();
    }
    if (content.length > MAX_BYTES) {
      throw new TruncatedResponseException("the answer is over " + (MAX_BYTES >> 20) + " MB");
    }
    return content;
  }
}
