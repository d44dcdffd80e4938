package dev.converge.broker;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/** One message from a queue. */
public final class Delivery {
  private final long tag;
  private final int size;
  private final boolean redelivered;
  private volatile byte @Nullable [] body;

  Delivery(long tag, byte[] body, boolean redelivered) {
    this.redelivered = redelivered;
    this.tag = tag;
    this.size = body.length;
    this.body = body;
  }

  long tag() {
    return tag;
  }

  /** Whether an earlier consumer may have acted on it. */
  public boolean isRedelivered() {
    return redelivered;
  }

  public int size() {
    return size;
  }

  /** Its bytes, until {@link Inbox#spare}. */
  public byte[] body() {
    return requireNonNull(body);
  }

  byte @Nullable [] bodyIfKept() {
    return body;
  }

  void dropBody() {
    body = null;
  }
}
