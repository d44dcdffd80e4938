package dev.converge.status;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;

/** Named threads, and the ways of waiting for them. An interrupt cancels any such wait. */
public final class Threads {
  private static final Duration RESTART_PAUSE = Duration.ofSeconds(3);

  private Threads() {}

  public static ThreadFactory named(String name) {
    AtomicInteger count = new AtomicInteger();
    return work -> {
      Thread thread = new Thread(work, name + "-" + count.incrementAndGet());
      thread.setDaemon(true);
      if (Thread.getDefaultUncaughtExceptionHandler() == null) {
        thread.setUncaughtExceptionHandler(Threads::logEnd);
      }
      return thread;
    };
  }

  /** Logs the fault that ends a thread. The JVM would print its words, which may quote a row. */
  public static void logEnd(Thread thread, Throwable fault) {
    if (fault instanceof Error || !isDueToStop(fault)) {
      logFailure(fault);
    }
  }

  /**
   * Whether a fault on this thread comes of being stopped. A thread that it waits for may be
   * interrupted before it is.
   */
  public static boolean isDueToStop(Throwable fault) {
    return Thread.currentThread().isInterrupted() || fault instanceof CancellationException;
  }

  private static void logFailure(Throwable fault) {
    LogEvent.error("failed").with("thread", Thread.currentThread().getName()).log(fault);
  }

  /** Does work until it returns or is interrupted. An outage is left for others to report. */
  public static void restarting(Runnable work) {
    Thread thread = Thread.currentThread();
    while (!thread.isInterrupted()) {
      try {
        work.run();
        return;
      } catch (OutageException e) {
        LogEvent.debug("waiting").with("thread", thread.getName()).with("cause", e.reason()).log();
      } catch (RuntimeException | Error e) {
        if (!isDueToStop(e)) {
          logFailure(e);
        }
      }
      try {
        Thread.sleep(RESTART_PAUSE.toMillis());
      } catch (InterruptedException e) {
        thread.interrupt();
      }
    }
  }

  public static Thread start(String name, Runnable work) {
    Thread thread = named(name).newThread(work);
    thread.start();
    return thread;
  }

  /** Runs the jobs on a pool, waits for them all, and then throws the first one's fault, if any. */
  public static <T> List<T> all(ExecutorService pool, List<? extends Callable<T>> jobs) {
    try {
      List<T> results = new ArrayList<>();
      for (Future<T> job : pool.invokeAll(jobs)) {
        results.add(await(job));
      }
      return results;
    } catch (InterruptedException e) {
      throw cancelled();
    }
  }

  /** Waits for a job's result, or throws its fault. */
  public static <T> T await(Future<T> job) {
    try {
      return job.get();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof RuntimeException fault ? fault : new IllegalStateException(e);
    } catch (InterruptedException e) {
      throw cancelled();
    }
  }

  /** Runs the jobs at once, each on a thread of its own, as {@link #all} does. */
  public static <T> List<T> together(String name, List<? extends Callable<T>> jobs) {
    ExecutorService pool = Executors.newCachedThreadPool(named(name));
    try {
      return all(pool, jobs);
    } finally {
      pool.shutdownNow();
    }
  }

  public static void sleep(Duration pause) {
    try {
      Thread.sleep(pause.toMillis());
    } catch (InterruptedException e) {
      throw cancelled();
    }
  }

  /** What to throw after catching an {@link InterruptedException}. */
  public static CancellationException cancelled() {
    Thread.currentThread().interrupt();
    return new CancellationException("interrupted");
  }
}
