package dev.converge.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Files;
import java.nio.file.Path;

/** A temporary directory that is deleted on closing, or else when this JVM ends. */
public final class Scratch implements AutoCloseable {
  private final Path path;
  private final Process janitor;

  public Scratch(String name) {
    path = Unchecked.get(() -> Files.createTempDirectory("converge-" + name + "-"));
    // The pause lets the programs that write here die first.
    janitor = Programs.afterExit("sleep 2; rm -rf \"$1\"", path.toString());
  }

  public Path path() {
    return path;
  }

  /** Writes a file in the directory, and returns its path. */
  public Path write(String name, String text) {
    return Unchecked.get(() -> Files.writeString(path.resolve(name), text));
  }

  /** The text of a file that a program may be in the middle of writing. */
  String read(String name) {
    return Unchecked.get(() -> new String(Files.readAllBytes(path.resolve(name)), UTF_8));
  }

  @Override
  public void close() {
    Programs.run(new ProcessBuilder("rm", "-rf", path.toString()));
    janitor.destroyForcibly();
  }
}
