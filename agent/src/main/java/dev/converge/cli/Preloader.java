package dev.converge.cli;

import dev.converge.ledger.Ledger;
import dev.converge.message.codec.Json;
import dev.converge.status.Threads;
import java.util.List;
import org.slf4j.LoggerFactory;

/** Starts the libraries that a command needs on another core, while it reads its settings. */
final class Preloader {
  private Preloader() {}

  static void start() {
    // First, as the log puts aside what other threads give it while it starts.
    LoggerFactory.getILoggerFactory();
    Threads.start(
        "preload",
        () -> {
          Ledger.loadLibraries();
          Json.write(List.of());
        });
  }
}
