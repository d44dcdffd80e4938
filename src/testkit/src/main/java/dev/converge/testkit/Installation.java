package dev.converge.testkit;

/** One server's program and data, on this machine or in a container. Its port never changes. */
interface Installation extends AutoCloseable {
  String LOOPBACK = "127.0.0.1";

  int port();

  /** Starts the program, without waiting for it to serve. */
  void start();

  boolean isRunning();

  /** Shuts the program down cleanly, and waits for that. */
  void stop();

  /** Ends the program by SIGKILL, and waits for that. */
  void kill();

  /** Runs one of the server's own tools, and returns what it printed. */
  String tool(String name, String... arguments);

  String log();

  /** Ends the program and discards its data. */
  @Override
  void close();
}
