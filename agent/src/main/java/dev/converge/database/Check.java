package dev.converge.database;

import org.jspecify.annotations.Nullable;

/**
 * The result of one step of a self-test.
 *
 * @param problem what went wrong, or null if nothing did
 */
public record Check(String name, @Nullable String problem) {
  public boolean passed() {
    return problem == null;
  }
}
