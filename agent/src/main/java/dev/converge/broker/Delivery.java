package dev.converge.broker;

/** One message from a queue. */
public final class Delivery {
  private final long tag;
  private final byte[] body;

  private final boolean redelivered;

  Delivery(long tag, byte[] body, boolean redelivered) {
    this.redelivered = redelivered;
    this.tag = tag;
    this.body = body;
  }

  long tag() {
    return tag;
  }

  /** Whether an earlier consumer may have acted on it. */
  public boolean isRedelivered() {
    return redelivered;
  }

  public byte[] body() {
    return body;
  }
}
