package dev.converge.console;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.converge.broker.Broker;
import dev.converge.broker.Parked;
import dev.converge.broker.ParkedQueue;
import dev.converge.report.JsonOutput;
import dev.converge.report.QueueWatch;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** The first parked records of each queue: why they were parked, and never what they hold. */
final class ParkedRecords {
  private static final int MOST_OF_A_QUEUE = 100;

  private final List<ParkedQueue> queues;

  /** Two looks at once would each see a part. */
  private final Semaphore turn = new Semaphore(1);

  ParkedRecords(List<Broker> brokers) {
    this.queues = QueueWatch.distinct(brokers).stream().map(ParkedQueue::new).toList();
  }

  void answer(Exchange exchange) throws IOException {
    if (!turn.tryAcquire()) {
      throw new Refusal(HttpURLConnection.HTTP_UNAVAILABLE, "someone else is looking; try again");
    }
    List<JsonOutput.Content> records = new ArrayList<>();
    try {
      for (ParkedQueue queue : queues) {
        queue.browse(MOST_OF_A_QUEUE, parked -> records.add(describe(parked)));
      }
    } finally {
      turn.release();
    }
    exchange.json(
        json -> {
          json.writeStartArray();
          for (JsonOutput.Content record : records) {
            record.writeTo(json);
          }
          json.writeEndArray();
        });
  }

  /** Keeps nothing of the message but its size. */
  private static JsonOutput.Content describe(Parked parked) {
    Map<String, @Nullable Object> members = new LinkedHashMap<>();
    members.put("time", parked.time());
    members.put("queue", parked.origin());
    members.put("table", parked.table());
    members.put("key", parked.key());
    members.put("reason", parked.reason());
    int bytes = parked.message().body().length;
    return json -> write(members, bytes, json);
  }

  private static void write(Map<String, @Nullable Object> members, int bytes, JsonGenerator json)
      throws IOException {
    json.writeStartObject();
    for (Map.Entry<String, @Nullable Object> member : members.entrySet()) {
      JsonOutput.text(json, member.getKey(), member.getValue());
    }
    json.writeNumberField("bytes", bytes);
    json.writeEndObject();
  }
}
