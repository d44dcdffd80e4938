package dev.converge.daemon;

import dev.converge.config.Settings;
import dev.converge.share.table.TableSettings;
import dev.converge.status.OutageException;
import dev.converge.status.Threads;
import dev.converge.table.RefusedException;
import dev.converge.table.Source;
import java.time.Clock;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Opens the sources of share tasks, some of them ahead of their tasks. Any thread may use it. */
final class SourceOpener implements AutoCloseable {
  private final Clock clock;
  private final Map<String, Source> warming = new ConcurrentHashMap<>();
  private final ExecutorService threads = Executors.newCachedThreadPool(Threads.named("warm-up"));

  SourceOpener(Clock clock) {
    this.clock = clock;
  }

  /** Opens a task's source now, and has it warm up for these tables; for none, its listed ones. */
  void openEarly(Settings.ShareTask task, List<String> chosen) {
    List<String> tables =
        chosen.isEmpty()
            ? task.settings().tables().stream().map(TableSettings::name).toList()
            : chosen;
    task.openSource(clock)
        .ifPresent(
            source -> {
              warming.put(task.settings().name(), source);
              threads.execute(() -> warmUp(source, tables));
            });
  }

  private static void warmUp(Source source, List<String> tables) {
    try {
      source.warmUp(tables);
    } catch (OutageException | RefusedException e) {
      // The job meets the same cause, and reports it.
    }
  }

  /** The task's source, which the caller must close. */
  Optional<Source> open(Settings.ShareTask task) {
    return Optional.ofNullable(warming.remove(task.settings().name()))
        .or(() -> task.openSource(clock));
  }

  @Override
  public void close() {
    threads.shutdownNow();
    warming.values().forEach(Source::close);
  }
}
