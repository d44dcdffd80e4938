package dev.converge.message;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.module.SimpleModule;
import dev.converge.record.Column;
import dev.converge.record.InvalidRecordException;
import dev.converge.record.JsonRecords;
import dev.converge.record.Key;
import dev.converge.record.Limits;
import dev.converge.record.Row;
import dev.converge.record.Type;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The JSON forms of keys, entries, rows and columns. */
final class ListedValues extends SimpleModule {
  private static final long serialVersionUID = 1;

  private interface Reading<T> {
    T read(JsonParser json) throws IOException;
  }

  private interface Writing<T> {
    void write(T value, JsonGenerator json) throws IOException;
  }

  private record Declared(
      @Nullable String name,
      @Nullable String type,
      @Nullable Integer length,
      @Nullable Integer precision,
      @Nullable Integer scale) {}

  ListedValues() {
    form(Key.class, ListedValues::readKey, ListedValues::writeKey);
    form(Entry.class, ListedValues::readEntry, ListedValues::writeEntry);
    form(Column.class, ListedValues::readColumn, ListedValues::writeColumn);
    form(
        Row.class,
        json -> new JsonRecords().read(json),
        (row, json) -> new JsonRecords().write(row, json));
  }

  static void requireFew(int listed) {
    if (listed > Limits.LISTED_KEYS) {
      throw new InvalidRecordException(
          "the message lists more than " + Limits.LISTED_KEYS + " keys; send it in parts");
    }
  }

  private static Key readKey(JsonParser json) throws IOException {
    if (!json.isExpectedStartArrayToken()) {
      return Key.of(keyPart(json));
    }
    List<String> parts = new ArrayList<>();
    while (json.nextToken() != JsonToken.END_ARRAY) {
      parts.add(keyPart(json));
    }
    return new Key(parts);
  }

  private static String keyPart(JsonParser json) throws IOException {
    String part = scalar(json);
    if (part == null) {
      throw new InvalidRecordException("a listed key is null");
    }
    return part;
  }

  private static @Nullable String scalar(JsonParser json) throws IOException {
    if (!json.currentToken().isScalarValue()) {
      throw new InvalidRecordException("a listed key or version is not a string or a number");
    }
    return json.getValueAsString();
  }

  private static void writeKey(Key key, JsonGenerator json) throws IOException {
    if (key.parts().size() == 1) {
      json.writeString(key.text());
    } else {
      json.writeArray(key.parts().toArray(String[]::new), 0, key.parts().size());
    }
  }

  static Entry readEntry(JsonParser json) throws IOException {
    if (json.isExpectedStartArrayToken() && json.nextToken() != JsonToken.END_ARRAY) {
      Key key = readKey(json);
      if (json.nextToken() != JsonToken.END_ARRAY) {
        String version = scalar(json);
        if (json.nextToken() == JsonToken.END_ARRAY) {
          return new Entry(key, version == null || version.isEmpty() ? null : version);
        }
      }
    }
    throw new InvalidRecordException("an entry is not a pair of a key and its version or null");
  }

  static void writeEntry(Entry entry, JsonGenerator json) throws IOException {
    json.writeStartArray();
    writeKey(entry.key(), json);
    json.writeString(entry.version());
    json.writeEndArray();
  }

  private static Column readColumn(JsonParser json) throws IOException {
    Declared column =
        Json.MAPPER
            .readerFor(Declared.class)
            .without(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .readValue(json);
    if (column.name() == null || column.type() == null) {
      throw new InvalidRecordException("a column needs a name and a type");
    }
    return new Column(
        column.name(),
        Type.named(column.type()),
        column.length(),
        column.precision(),
        column.scale());
  }

  private static void writeColumn(Column column, JsonGenerator json) throws IOException {
    json.writeObject(
        new Declared(
            column.name(),
            column.type().toString(),
            column.length(),
            column.precision(),
            column.scale()));
  }

  private <T> void form(Class<T> type, Reading<T> reading, Writing<T> writing) {
    addDeserializer(
        type,
        new JsonDeserializer<T>() {
          @Override
          public T deserialize(JsonParser json, DeserializationContext context) throws IOException {
            int count =
                context.getAttribute(ListedValues.class) instanceof Integer before ? before + 1 : 1;
            context.setAttribute(ListedValues.class, count);
            requireFew(count);
            return reading.read(json);
          }
        });
    addSerializer(
        type,
        new JsonSerializer<T>() {
          @Override
          public void serialize(T value, JsonGenerator json, SerializerProvider provider)
              throws IOException {
            writing.write(value, json);
          }
        });
  }
}
