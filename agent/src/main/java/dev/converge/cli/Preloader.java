package dev.converge.cli;

import dev.converge.message.codec.Json;
import dev.converge.status.Threads;
import java.util.List;
import org.jdbi.v3.core.Jdbi;
import org.slf4j.LoggerFactory;
import org.sqlite.SQLiteDataSource;

/** Starts the libraries that a command needs on another core, while it reads its settings. */
final class Preloader {
  private Preloader() {}

  static void start() {
    // First, as the log puts aside what other threads give it while it starts.
    LoggerFactory.getILoggerFactory();
    Threads.start(
        "preload",
        () -> {
          // It does not connect: SQLite would unpack its library, which an early exit leaves
          // behind.
          Jdbi.create(new SQLiteDataSource());
          Json.write(List.of());
        });
  }
}
