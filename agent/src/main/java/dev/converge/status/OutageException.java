package dev.converge.status;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/** A fault that is no record's, such as a lost connection or a missing grant. It is waited out. */
public final class OutageException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final @Nullable String hint;

  /**
   * Describes an outage for the log.
   *
   * @param cause one line, with no secret and no row's content
   * @param hint what an operator can do about it
   */
  public OutageException(String cause, @Nullable String hint, @Nullable Throwable underlying) {
    super(cause, underlying);
    this.hint = hint;
  }

  public String reason() {
    return requireNonNull(getMessage());
  }

  /** The reason and the hint, as one line. */
  public String explanation() {
    return hint == null ? reason() : reason() + "; " + hint;
  }

  public @Nullable String hint() {
    return hint;
  }
}
