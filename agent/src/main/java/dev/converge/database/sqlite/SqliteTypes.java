package dev.converge.database.sqlite;

import dev.converge.database.dialect.Capacity;
import dev.converge.database.dialect.Codec;
import dev.converge.database.dialect.Description;
import dev.converge.database.dialect.SqlTypes;
import dev.converge.database.dialect.Storage;
import dev.converge.record.Column;
import dev.converge.record.InvalidRecordException;
import dev.converge.record.Type;
import java.sql.Types;

/** SQLite's types. It enforces no size, and converts a value by the name of its column's type. */
final class SqliteTypes implements SqlTypes {
  // The word TEXT keeps SQLite from turning a decimal into a double.
  private static final String EXACT = "DECIMAL_TEXT";
  private static final Capacity LONG = Capacity.signed(Long.SIZE);
  private static final Capacity LONG_OR_DOUBLE =
      new Capacity(
          "64-bit integers and doubles",
          15,
          value ->
              Capacity.isFinite(value)
                  && (value.contains(".")
                      ? value.equals(Type.FLOAT.canonicalIfValid(value))
                      : LONG.holds(value)));

  @Override
  public String declare(Column column, int keyParts) {
    return switch (column.type()) {
      case INTEGER -> SqlTypes.exceedsLong(column) ? EXACT : "BIGINT";
      case DECIMAL -> EXACT;
      case FLOAT -> "DOUBLE";
      case BINARY -> "BLOB";
      case TEXT, BOOLEAN, DATE, TIME, TIMESTAMP -> column.type().name();
    };
  }

  @Override
  public Storage recognise(Description.Field field) {
    String type = field.type();
    if (type.equalsIgnoreCase(EXACT)) {
      return textual(Type.DECIMAL).orderedAs("%s COLLATE " + SqliteConnecting.NUMBER_ORDER);
    } else if (type.contains("int")) {
      return Storage.integer(Long.SIZE, true).readBy(Codec.textual(Type.INTEGER).reader());
    } else if (type.contains("char") || type.contains("clob") || type.contains("text")) {
      return textual(Type.TEXT);
    } else if (type.contains("blob") || type.contains("binary")) {
      return Storage.of(Type.BINARY);
    } else if (type.contains("real") || type.contains("floa") || type.contains("doub")) {
      return number(Type.FLOAT);
    }
    return switch (type) {
      case "boolean", "bool" -> Storage.of(Type.BOOLEAN).coded(Codec.BIT);
      case "date" -> textual(Type.DATE);
      case "time" -> textual(Type.TIME);
      case "timestamp", "datetime" -> textual(Type.TIMESTAMP);
      case "decimal", "numeric", "number" -> number(Type.DECIMAL).holding(LONG_OR_DOUBLE);
      case "" -> textual(Type.TEXT).orderedAs("CAST(%s AS TEXT)");
      default ->
          textual(Type.TEXT)
              .holding(
                  new Capacity(
                      "no text that SQLite would turn into another number",
                      0,
                      SqliteTypes::survivesAffinity));
    };
  }

  private static boolean survivesAffinity(String text) {
    try {
      String number = Type.DECIMAL.canonical(text);
      return number == null
          || !Capacity.isFinite(number)
          || (number.equals(text) && !text.contains(".") && LONG.holds(text));
    } catch (InvalidRecordException e) {
      return true;
    }
  }

  private static Storage textual(Type type) {
    return Storage.of(type).textual();
  }

  /** SQLite would store the double NaN as NULL, and keeps the text. */
  private static Storage number(Type type) {
    return Storage.of(type)
        .coded(
            Codec.of(
                type,
                (results, index) ->
                    results.getObject(index) instanceof Double real
                        ? Type.FLOAT.canonical(real.toString())
                        : results.getString(index),
                Types.DOUBLE,
                value ->
                    value.equals("NaN") || (type == Type.DECIMAL && !value.contains("."))
                        ? value
                        : Double.valueOf(value)));
  }

  @Override
  public String literal(Storage storage, String value) {
    return switch (storage.type()) {
      case DECIMAL -> SqlTypes.quoted(value);
      case TEXT -> SqlTypes.quoted(value).replace("\0", "' || char(0) || '");
      default -> SqlTypes.standardLiteral(storage.type(), value);
    };
  }
}
