package dev.converge.testkit.servicenow;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;

/** An HTTP response. */
record Answer(int status, Map<String, String> headers, String body) {
  static final ObjectMapper JSON = new ObjectMapper();

  static Answer json(int status, Object body) {
    try {
      Map<String, String> headers = Map.of("Content-Type", "application/json;charset=UTF-8");
      return new Answer(status, headers, JSON.writeValueAsString(body));
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  static Answer result(int status, Object result) {
    return json(status, Map.of("result", result));
  }

  static Answer error(int status, String message, String detail) {
    return json(
        status, Map.of("error", Map.of("message", message, "detail", detail), "status", "failure"));
  }

  Answer with(String header, Object value) {
    Map<String, String> all = new HashMap<>(headers);
    all.put(header, value.toString());
    return new Answer(status, all, body);
  }
}
