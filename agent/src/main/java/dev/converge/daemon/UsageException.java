package dev.converge.daemon;

/** A command was asked for what its arguments or its settings cannot mean. */
public final class UsageException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public UsageException(String message) {
    super(message);
  }
}
