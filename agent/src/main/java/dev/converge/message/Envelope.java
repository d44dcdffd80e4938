package dev.converge.message;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * One message.
 *
 * @param type the kind of system that sent it
 * @param stamp when the source held this state
 */
public record Envelope(String table, @Nullable String type, @Nullable Instant stamp, Body body) {
  public static Envelope of(String table, Body body) {
    return new Envelope(table, null, null, body);
  }

  public String name() {
    return table + "." + body.action();
  }
}
