package dev.converge.database.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.converge.database.dialect.InexactValueException;
import dev.converge.database.dialect.TypeMapping;
import dev.converge.record.RowBuilder;
import dev.converge.record.value.CanonicalTimes;
import dev.converge.record.value.ColumnType;
import dev.converge.record.value.RawValue;
import java.math.BigDecimal;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Moves one type's values between canonical text and a driver. */
public record ValueCodec(Reader reader, Binder binder) {
  /** Adds a result's value to a row, in canonical form. */
  public interface Reader {
    void read(ResultSet results, int index, RowBuilder row) throws SQLException;
  }

  /** Gives a statement a canonical value, or NULL. */
  public interface Binder {
    void bind(PreparedStatement statement, int index, @Nullable String value) throws SQLException;
  }

  /** Gets a result's value, as any object whose {@code toString} the column's type can parse. */
  public interface Getter {
    @Nullable Object get(ResultSet results, int index) throws SQLException;
  }

  /** For a driver that hands over UTF-8 which is already canonical. */
  public static final Reader CANONICAL_UTF8 =
      (results, index, row) -> row.addUtf8(results.getBytes(index));

  /** For a driver that hands over a text's UTF-8. */
  public static final Reader UTF8 = (results, index, row) -> addText(results.getBytes(index), row);

  /** Reads a result's current row. */
  public static void readAll(Reader[] readers, ResultSet results, RowBuilder row)
      throws SQLException {
    for (int i = 0; i < readers.length; i++) {
      readers[i].read(results, i + 1, row);
    }
  }

  static final ValueCodec SINGLE =
      new ValueCodec(
          reading(
              ColumnType.FLOAT,
              (results, index) -> {
                float value = (float) results.getDouble(index);
                return results.wasNull() ? null : ColumnCapacity.single(value);
              }),
          binding(Types.DOUBLE, value -> (double) Float.parseFloat(value)));

  /** Booleans kept as 0 and 1. */
  public static final ValueCodec BIT =
      new ValueCodec(
          reading(ColumnType.BOOLEAN, ResultSet::getString),
          binding(Types.INTEGER, value -> Integer.valueOf(TypeMapping.bit(value))));

  /** Timestamps kept with an offset. */
  public static final ValueCodec ZONED =
      new ValueCodec(
          reading(ColumnType.TIMESTAMP, (results, i) -> results.getObject(i, OffsetDateTime.class)),
          binding(
              Types.TIMESTAMP_WITH_TIMEZONE,
              value -> CanonicalTimes.parse(value).atOffset(ZoneOffset.UTC)));

  /** The codec that JDBC 4.2 defines, which depends on no time zone or locale. */
  public static ValueCodec standard(ColumnType type) {
    return switch (type) {
      case TEXT -> of(type, ResultSet::getString, Types.VARCHAR, value -> value);
      case INTEGER -> of(type, ResultSet::getBigDecimal, Types.NUMERIC, ValueCodec::integer);
      case DECIMAL -> of(type, ResultSet::getBigDecimal, Types.NUMERIC, BigDecimal::new);
      case FLOAT -> of(type, as(Double.class), Types.DOUBLE, Double::valueOf);
      case BOOLEAN -> of(type, as(Boolean.class), Types.BOOLEAN, Boolean::valueOf);
      case DATE -> of(type, as(LocalDate.class), Types.DATE, LocalDate::parse);
      case TIME -> of(type, as(LocalTime.class), Types.TIME, LocalTime::parse);
      case TIMESTAMP -> of(type, as(LocalDateTime.class), Types.TIMESTAMP, ValueCodec::timestamp);
      case BINARY -> of(type, ValueCodec::base64, Types.VARBINARY, ColumnType::toBytes);
    };
  }

  /** For values of any type that are read and bound as text. */
  public static ValueCodec textual(ColumnType type) {
    return of(type, ResultSet::getString, Types.VARCHAR, value -> value);
  }

  public static ValueCodec of(
      ColumnType type, Getter getter, int nullType, Function<String, Object> convert) {
    return new ValueCodec(reading(type, getter), binding(nullType, convert));
  }

  public static Reader reading(ColumnType type, Getter getter) {
    return (results, index, row) -> {
      Object value = getter.get(results, index);
      row.add(value == null ? null : read(type, value.toString()));
    };
  }

  /** The canonical form of a stored text, which never reads as NULL. */
  static String read(ColumnType type, String stored) {
    if (type == ColumnType.TEXT) {
      return RawValue.ofText(stored);
    }
    String value = type.canonicalIfValid(stored);
    return value == null ? asRawText(stored) : value;
  }

  /** The raw value for a text that is stored in a column of another type. */
  static String asRawText(String text) {
    return RawValue.is(text) ? text : RawValue.of(RawValue.TEXT, text.getBytes(UTF_8)).toString();
  }

  /**
   * For a query that returns a text as UTF-8 or, if that would be lossy, 0xFF followed by the
   * stored bytes.
   */
  public static Reader utf8OrBytes(String charset) {
    return (results, index, row) -> {
      byte[] bytes = results.getBytes(index);
      if (bytes != null && bytes.length > 0 && bytes[0] == (byte) 0xFF) {
        row.add(RawValue.of(charset, Arrays.copyOfRange(bytes, 1, bytes.length)).toString());
      } else {
        addText(bytes, row);
      }
    };
  }

  private static void addText(byte @Nullable [] text, RowBuilder row) {
    if (text != null && text.length > 0 && text[0] == RawValue.FIRST_BYTE) {
      row.add(RawValue.ofUtf8(text));
    } else {
      row.addUtf8(text);
    }
  }

  /** The text that is stored for a value. */
  public static String stored(String value) throws SQLException {
    RawValue raw = RawValue.parse(value);
    String text = raw == null ? value : raw.text();
    if (text == null) {
      throw unbindable();
    }
    return text;
  }

  /** The error for a raw value that cannot be bound, so that its marked form is never stored. */
  public static SQLException unbindable() {
    return new InexactValueException("a value cannot be bound exactly");
  }

  public static Binder binding(int nullType, Function<String, Object> convert) {
    return (statement, index, value) -> {
      if (value == null) {
        statement.setNull(index, nullType);
      } else {
        statement.setObject(index, convert.apply(stored(value)));
      }
    };
  }

  public ValueCodec readBy(Reader other) {
    return new ValueCodec(other, binder);
  }

  /** The text without the spaces that a CHAR column pads it with. */
  static @Nullable String unpadded(ResultSet results, int index) throws SQLException {
    String text = results.getString(index);
    if (text == null) {
      return null;
    }
    int end = text.length();
    while (end > 0 && text.charAt(end - 1) == ' ') {
      end--;
    }
    return text.substring(0, end);
  }

  public static LocalDateTime timestamp(String value) {
    return LocalDateTime.parse(value.replace(' ', 'T'));
  }

  private static Getter as(Class<?> kind) {
    return (results, index) -> results.getObject(index, kind);
  }

  private static Object integer(String value) {
    return ColumnCapacity.signed(Long.SIZE).holds(value)
        ? Long.valueOf(value)
        : new BigDecimal(value);
  }

  private static @Nullable String base64(ResultSet results, int index) throws SQLException {
    byte[] bytes = results.getBytes(index);
    return bytes == null ? null : ColumnType.ofBytes(bytes);
  }
}
