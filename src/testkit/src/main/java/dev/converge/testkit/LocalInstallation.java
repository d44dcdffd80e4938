package dev.converge.testkit;

import java.lang.ProcessBuilder.Redirect;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A server that runs from this machine's packages, with its data in a scratch directory. */
abstract class LocalInstallation implements Installation {
  private static final String LOG = "server.log";

  final Scratch scratch;
  private final int port = Ports.free();
  private final String stopSignal;
  private final String discardSignal;
  private @Nullable Process process;

  /**
   * Makes the directory.
   *
   * @param stopSignal shuts the server down cleanly, without waiting for its clients
   * @param discardSignal ends it at once, leaving nothing outside the directory
   */
  LocalInstallation(String name, String stopSignal, String discardSignal) {
    this.scratch = new Scratch(name);
    this.stopSignal = stopSignal;
    this.discardSignal = discardSignal;
  }

  /** The command that runs the server in the foreground. */
  abstract ProcessBuilder server();

  /** The command that runs one of the server's programs. */
  abstract ProcessBuilder program(String name);

  final ProcessBuilder command(String name, String... arguments) {
    ProcessBuilder builder = program(name).directory(scratch.path().toFile());
    builder.command().addAll(List.of(arguments));
    return builder;
  }

  final String file(String name) {
    return scratch.path().resolve(name).toString();
  }

  @Override
  public final int port() {
    return port;
  }

  @Override
  public final void start() {
    Redirect log = Redirect.appendTo(scratch.path().resolve(LOG).toFile());
    process =
        Programs.startTethered(
            server().redirectErrorStream(true).redirectOutput(log), discardSignal);
  }

  @Override
  public final boolean isRunning() {
    return process != null && process.isAlive();
  }

  @Override
  public final void stop() {
    end(stopSignal);
  }

  @Override
  public final void kill() {
    if (process != null) {
      Programs.kill(process);
    }
  }

  @Override
  public final String tool(String name, String... arguments) {
    return Programs.run(command(name, arguments));
  }

  @Override
  public final String log() {
    return scratch.read(LOG);
  }

  @Override
  public void close() {
    end(discardSignal);
    scratch.close();
  }

  private void end(String signal) {
    if (process != null && process.isAlive()) {
      Programs.signal(process, signal);
      Unchecked.run(process::waitFor);
    }
  }
}
