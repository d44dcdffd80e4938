package dev.converge.status;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;

class ThreadsTest {
  /** A pool that shuts down interrupts its threads one by one, so a waiter may be the last. */
  @Test
  void threadWhoseHelperWasStoppedFirstLogsNoFailure() throws InterruptedException {
    assertThat(logAfterHelperThrows(new CancellationException("interrupted"))).isEmpty();
  }

  @Test
  void anyOtherFaultOfAHelperIsLogged() throws InterruptedException {
    assertThat(logAfterHelperThrows(new IllegalStateException()))
        .singleElement()
        .asString()
        .contains("event=failed");
  }

  private static List<String> logAfterHelperThrows(RuntimeException fault)
      throws InterruptedException {
    Logger root = (Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME);
    ListAppender<ILoggingEvent> log = new ListAppender<>();
    log.start();
    root.addAppender(log);
    try {
      Callable<Boolean> helper =
          () -> {
            throw fault;
          };
      AtomicBoolean failed = new AtomicBoolean();
      Runnable failingOnce =
          () -> {
            if (!failed.getAndSet(true)) {
              Threads.together("helper", List.of(helper));
            }
          };
      Threads.start("waiter", () -> Threads.restarting(failingOnce)).join();
    } finally {
      root.detachAppender(log);
    }
    return List.copyOf(log.list).stream()
        .map(ILoggingEvent::getFormattedMessage)
        .filter(line -> line.contains("thread=waiter"))
        .toList();
  }
}
