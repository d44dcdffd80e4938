package dev.converge.status;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.read.ListAppender;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;

class EventTest {
  @Test
  void bugIsLoggedWithItsKindsAndPlacesButNotItsWords() {
    ListAppender<ILoggingEvent> log = new ListAppender<>();
    Logger logger = (Logger) LoggerFactory.getLogger("dev.converge");
    log.start();
    logger.addAppender(log);

    Event.error("sample")
        .log(new IllegalStateException("SECRET", new NumberFormatException("SECRET")));

    logger.detachAppender(log);
    ILoggingEvent line =
        List.copyOf(log.list).stream()
            .filter(each -> each.getFormattedMessage().equals("event=sample"))
            .findFirst()
            .orElseThrow();
    assertThat(ThrowableProxyUtil.asString(line.getThrowableProxy()))
        .contains("IllegalStateException", "NumberFormatException", "EventTest.java")
        .doesNotContain("SECRET");
  }
}
