package dev.converge.broker;

/** One message from a queue. */
public final class Delivery {
  private final long tag;
  private final byte[] body;

  Delivery(long tag, byte[] body) {
    this.tag = tag;
    this.body = body;
  }

  long tag() {
    return tag;
  }

  public byte[] body() {
    return body;
  }
}
