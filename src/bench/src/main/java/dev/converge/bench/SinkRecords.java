package dev.converge.bench;

import static java.util.Objects.requireNonNull;

import dev.converge.testkit.Incidents;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Timestamp;
import org.apache.kafka.connect.sink.SinkRecord;

/** Turns incidents into the typed records that Kafka Connect hands to a sink. */
final class SinkRecords {
  private static final Map<String, String> TYPES = Incidents.types();
  private static final Schema KEY =
      SchemaBuilder.struct().name("key").field(Incidents.KEY, Schema.STRING_SCHEMA).build();
  private static final Schema VALUE = valueSchema();

  private SinkRecords() {}

  static List<SinkRecord> of(Load load) {
    return IntStream.range(0, load.rows())
        .parallel()
        .mapToObj(index -> record(load, index))
        .toList();
  }

  private static SinkRecord record(Load load, int index) {
    Struct value = new Struct(VALUE);
    load.record(index)
        .forEach(
            (name, text) -> {
              if (!text.isEmpty()) {
                value.put(name, typed(requireNonNull(TYPES.get(name)), text));
              }
            });
    Struct key = new Struct(KEY).put(Incidents.KEY, value.get(Incidents.KEY));
    return new SinkRecord(load.table(index), 0, KEY, key, VALUE, value, index);
  }

  private static Schema valueSchema() {
    SchemaBuilder value = SchemaBuilder.struct().name("incident");
    TYPES.forEach(
        (name, type) ->
            value.field(
                name,
                name.equals(Incidents.KEY)
                    ? Schema.STRING_SCHEMA
                    : field(type).optional().build()));
    return value.build();
  }

  private static SchemaBuilder field(String type) {
    return switch (type) {
      case "integer" -> SchemaBuilder.int64();
      case "decimal" -> Decimal.builder(2).parameter("connect.decimal.precision", "12");
      case "boolean" -> SchemaBuilder.bool();
      case "date" -> org.apache.kafka.connect.data.Date.builder();
      case "timestamp" -> Timestamp.builder();
      default -> SchemaBuilder.string();
    };
  }

  private static Object typed(String type, String text) {
    return switch (type) {
      case "integer" -> Long.valueOf(text);
      case "decimal" -> new BigDecimal(text);
      case "boolean" -> Boolean.valueOf(text);
      case "date" -> utc(LocalDate.parse(text).atStartOfDay());
      case "timestamp" -> utc(LocalDateTime.parse(text.replace(' ', 'T')));
      default -> text;
    };
  }

  private static Date utc(LocalDateTime moment) {
    return Date.from(moment.toInstant(ZoneOffset.UTC));
  }
}
