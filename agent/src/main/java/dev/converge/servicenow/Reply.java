package dev.converge.servicenow;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.converge.record.JsonRecords;
import java.io.IOException;
import java.net.http.HttpHeaders;
import java.util.Optional;

/** One HTTP response, whole and inflated. */
final class Reply {
  private static final ObjectMapper JSON = new ObjectMapper(JsonRecords.FACTORY.copy());

  private final int status;
  private final HttpHeaders headers;
  private final byte[] body;

  Reply(int status, HttpHeaders headers, byte[] body) {
    this.status = status;
    this.headers = headers;
    this.body = body;
  }

  int status() {
    return status;
  }

  Reply withStatus(int other) {
    return new Reply(other, headers, body);
  }

  boolean succeeded() {
    return status / 100 == 2;
  }

  boolean isWebPage() {
    return headers.firstValue("Content-Type").orElse("").startsWith("text/html");
  }

  /** A header's value, if it is a whole number. */
  Optional<Long> number(String header) {
    return headers.firstValue(header).flatMap(Reply::wholeNumber);
  }

  static Optional<Long> wholeNumber(String text) {
    return text.matches("[0-9]{1,15}") ? Optional.of(Long.valueOf(text)) : Optional.empty();
  }

  JsonParser parser() throws IOException {
    return JsonRecords.FACTORY.createParser(body);
  }

  /** The body, or a missing node if it is not JSON. */
  JsonNode json() {
    try {
      return JSON.readTree(body);
    } catch (IOException e) {
      return MissingNode.getInstance();
    }
  }

  /** The status and the instance's headline. Its detail is left out, as it can quote a row. */
  String summary() {
    return ("HTTP " + status + " " + json().at("/error/message").asText()).strip();
  }

  String detail() {
    return json().at("/error/detail").asText("");
  }
}
