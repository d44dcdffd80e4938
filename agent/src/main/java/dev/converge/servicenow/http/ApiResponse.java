package dev.converge.servicenow.http;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.converge.record.format.JsonRecordCodec;
import java.io.IOException;
import java.net.http.HttpHeaders;
import java.util.Optional;

/** One HTTP response. */
public final class ApiResponse {
  private static final ObjectMapper JSON = new ObjectMapper(JsonRecordCodec.FACTORY.copy());

  private final int status;
  private final HttpHeaders headers;
  private final ResponseBody body;

  ApiResponse(int status, HttpHeaders headers, ResponseBody body) {
    this.status = status;
    this.headers = headers;
    this.body = body;
  }

  public int status() {
    return status;
  }

  ApiResponse withStatus(int other) {
    return new ApiResponse(other, headers, body);
  }

  public boolean succeeded() {
    return status / 100 == 2;
  }

  boolean isWebPage() {
    return headers.firstValue("Content-Type").orElse("").startsWith("text/html");
  }

  /** A header's value, if it is a whole number. */
  public Optional<Long> number(String header) {
    return headers.firstValue(header).flatMap(ApiResponse::wholeNumber);
  }

  public static Optional<Long> wholeNumber(String text) {
    return text.matches("[0-9]{1,15}") ? Optional.of(Long.valueOf(text)) : Optional.empty();
  }

  public JsonParser parser() throws IOException {
    return JsonRecordCodec.FACTORY.createParser(content());
  }

  /** The decompressed body. It throws if that is not whole. */
  byte[] content() {
    return body.content(headers.allValues("Content-Encoding").contains("gzip"));
  }

  /** The body, or a missing node if it is not JSON. */
  public JsonNode json() {
    try {
      return JSON.readTree(content());
    } catch (IOException e) {
      return MissingNode.getInstance();
    }
  }

  /** The status and the error message. The error's detail is left out, as it can quote a row. */
  public String summary() {
    return ("HTTP " + status + " " + json().at("/error/message").asText()).strip();
  }

  public String detail() {
    return json().at("/error/detail").asText("");
  }
}
