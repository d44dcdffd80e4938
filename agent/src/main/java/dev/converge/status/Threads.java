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
  private Threads() {}

  public static ThreadFactory named(String name) {
    AtomicInteger count = new AtomicInteger();
    return work -> {
      Thread thread = new Thread(work, name + "-" + count.incrementAndGet());
      thread.setDaemon(true);
      return thread;
    };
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
