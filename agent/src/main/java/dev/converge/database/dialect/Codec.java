package dev.converge.database.dialect;

import dev.converge.record.RowBuilder;
import dev.converge.record.Times;
import dev.converge.record.Type;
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
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Moves one type's values between canonical text and a driver. */
public record Codec(Reader reader, Binder binder) {
  /** Adds a result's value to a row, in canonical form. */
  public interface Reader {
    void read(ResultSet results, int index, RowBuilder row) throws SQLException;
  }

  /** Gives a statement a canonical value, or NULL. */
  public interface Binder {
    void bind(PreparedStatement statement, int index, @Nullable String value) throws SQLException;
  }

  /** Fetches a result's value as anything whose {@code toString} its type can read. */
  public interface Getter {
    @Nullable Object get(ResultSet results, int index) throws SQLException;
  }

  /** For a driver that hands over UTF-8 which is already canonical. */
  public static final Reader RAW = (results, index, row) -> row.addUtf8(results.getBytes(index));

  public static final Codec SINGLE =
      new Codec(
          reading(
              Type.FLOAT,
              (results, index) -> {
                float value = (float) results.getDouble(index);
                return results.wasNull() ? null : Capacity.single(value);
              }),
          binding(Types.DOUBLE, value -> (double) Float.parseFloat(value)));

  /** Booleans kept as 0 and 1. */
  public static final Codec BIT =
      new Codec(
          reading(Type.BOOLEAN, ResultSet::getString),
          binding(Types.INTEGER, value -> value.equals("true") ? 1 : 0));

  /** Timestamps kept with an offset. */
  public static final Codec ZONED =
      new Codec(
          reading(Type.TIMESTAMP, (results, i) -> results.getObject(i, OffsetDateTime.class)),
          binding(
              Types.TIMESTAMP_WITH_TIMEZONE, value -> Times.parse(value).atOffset(ZoneOffset.UTC)));

  /** The codec that JDBC 4.2 defines, which no time zone or locale enters. */
  public static Codec standard(Type type) {
    return switch (type) {
      case TEXT -> of(type, ResultSet::getString, Types.VARCHAR, value -> value);
      case INTEGER -> of(type, ResultSet::getBigDecimal, Types.NUMERIC, Codec::integer);
      case DECIMAL -> of(type, ResultSet::getBigDecimal, Types.NUMERIC, BigDecimal::new);
      case FLOAT -> of(type, as(Double.class), Types.DOUBLE, Double::valueOf);
      case BOOLEAN -> of(type, as(Boolean.class), Types.BOOLEAN, Boolean::valueOf);
      case DATE -> of(type, as(LocalDate.class), Types.DATE, LocalDate::parse);
      case TIME -> of(type, as(LocalTime.class), Types.TIME, LocalTime::parse);
      case TIMESTAMP -> of(type, as(LocalDateTime.class), Types.TIMESTAMP, Codec::timestamp);
      case BINARY -> of(type, Codec::base64, Types.VARBINARY, Type::toBytes);
    };
  }

  /** Values of any type that cross as text. */
  public static Codec textual(Type type) {
    return of(type, ResultSet::getString, Types.VARCHAR, value -> value);
  }

  public static Codec of(Type type, Getter getter, int nullType, Function<String, Object> convert) {
    return new Codec(reading(type, getter), binding(nullType, convert));
  }

  public static Reader reading(Type type, Getter getter) {
    return (results, index, row) -> {
      Object value = getter.get(results, index);
      row.add(value == null ? null : type.canonicalIfValid(value.toString()));
    };
  }

  public static Binder binding(int nullType, Function<String, Object> convert) {
    return (statement, index, value) -> {
      if (value == null) {
        statement.setNull(index, nullType);
      } else {
        statement.setObject(index, convert.apply(value));
      }
    };
  }

  public Codec readBy(Reader other) {
    return new Codec(other, binder);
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
    return Capacity.signed(Long.SIZE).holds(value) ? Long.valueOf(value) : new BigDecimal(value);
  }

  private static @Nullable String base64(ResultSet results, int index) throws SQLException {
    byte[] bytes = results.getBytes(index);
    return bytes == null ? null : Type.ofBytes(bytes);
  }
}
