package dev.converge.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.util.ArrayList;
import java.util.List;

/** Runs the machine's programs so that none outlives this JVM, however it ends. */
final class Programs {
  private Programs() {}

  static boolean isRoot() {
    return "root".equals(System.getProperty("user.name"));
  }

  static Process start(ProcessBuilder builder) {
    try {
      return builder.start();
    } catch (IOException e) {
      throw new UncheckedIOException(
          "Cannot run " + builder.command().get(0) + "; bin/test installs what the tests need", e);
    }
  }

  /** Starts a program that gets {@code signal} if it is still running when this JVM ends. */
  static Process startTethered(ProcessBuilder builder, String signal) {
    Process process = start(builder);
    Process watcher = afterExit("kill -s \"$1\" \"$2\"", signal, Long.toString(process.pid()));
    var unused = process.onExit().thenRun(watcher::destroyForcibly);
    return process;
  }

  /** Starts a shell that runs the script when this JVM ends, which it sees as the end of input. */
  static Process afterExit(String script, String... arguments) {
    List<String> command =
        new ArrayList<>(List.of("sh", "-c", "trap '' HUP INT TERM; read -r _; " + script, "sh"));
    command.addAll(List.of(arguments));
    return start(
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(Redirect.DISCARD));
  }

  /** Runs a program to its end and returns what it printed, or throws that if it failed. */
  static String run(ProcessBuilder builder) {
    Process process = start(builder.redirectErrorStream(true));
    String output = Unchecked.get(() -> new String(process.getInputStream().readAllBytes(), UTF_8));
    int exitCode = Unchecked.get(process::waitFor);
    if (exitCode != 0) {
      throw new IllegalStateException(
          builder.command() + " exited with " + exitCode + ":\n" + output);
    }
    return output;
  }

  static void signal(Process process, String signal) {
    run(new ProcessBuilder("sh", "-c", "kill -s " + signal + " " + process.pid()));
  }

  /** Kills a program and all that it started, and waits for it to be gone. */
  static void kill(Process process) {
    List<ProcessHandle> descendants = process.descendants().toList();
    process.destroyForcibly();
    descendants.forEach(ProcessHandle::destroyForcibly);
    Unchecked.run(process::waitFor);
  }
}
