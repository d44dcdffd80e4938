package dev.converge.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.encoder.EncoderBase;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.KeyValuePair;

/** Writes an event as {@code timestamp LEVEL event=...}, or as one flat JSON object. */
public final class LogEncoder extends EncoderBase<ILoggingEvent> {
  private static final DateTimeFormatter TIMESTAMP =
      new DateTimeFormatterBuilder().appendInstant(3).toFormatter(Locale.ROOT);

  private volatile @Nullable JsonFactory json;

  /** The {@code <json>} setting of {@code logback.xml}. */
  public void setJson(boolean wanted) {
    json = wanted ? new JsonFactory() : null;
  }

  @Override
  public byte[] encode(ILoggingEvent event) {
    JsonFactory factory = json;
    return (factory == null ? asText(event) : asJson(event, factory)).getBytes(UTF_8);
  }

  private static String asText(ILoggingEvent event) {
    String level = event.getLevel().toString();
    return TIMESTAMP.format(event.getInstant())
        + " "
        + level
        + (level.length() < 5 ? "  " : " ")
        + event.getFormattedMessage()
        + System.lineSeparator()
        + ThrowableProxyUtil.asString(event.getThrowableProxy());
  }

  private static String asJson(ILoggingEvent event, JsonFactory factory) {
    StringWriter line = new StringWriter();
    try (JsonGenerator object = factory.createGenerator(line)) {
      object.writeStartObject();
      object.writeStringField("timestamp", TIMESTAMP.format(event.getInstant()));
      object.writeStringField("level", event.getLevel().toString());
      if (event.getKeyValuePairs() == null) {
        object.writeStringField("logger", event.getLoggerName());
        object.writeStringField("message", event.getFormattedMessage());
      } else {
        for (KeyValuePair pair : event.getKeyValuePairs()) {
          object.writeStringField(pair.key, String.valueOf(pair.value));
        }
      }
      if (event.getThrowableProxy() != null) {
        object.writeStringField("trace", ThrowableProxyUtil.asString(event.getThrowableProxy()));
      }
      object.writeEndObject();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return line + System.lineSeparator();
  }

  @Override
  public byte[] headerBytes() {
    return new byte[0];
  }

  @Override
  public byte[] footerBytes() {
    return new byte[0];
  }
}
