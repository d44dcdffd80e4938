package dev.converge.database.dialect;

import dev.converge.record.Column;
import dev.converge.record.Type;
import org.jspecify.annotations.Nullable;

/**
 * How a column holds its values.
 *
 * @param limits its type and size, under no name that matters
 * @param widens whether a wider type would keep every stored value as it reads now
 * @param sql how SQL speaks of it
 */
public record Storage(
    Column limits, Capacity capacity, Codec codec, boolean widens, Expressions sql) {

  /**
   * Templates in which {@code %s} is the column, or for {@code bound} the parameter.
   *
   * @param ordered for sorting and for the bounds of ranges
   * @param tested for comparisons in conditions
   * @param searched for LIKE, and for telling whether a text is empty
   */
  public record Expressions(
      String selected, String ordered, String tested, String searched, String bound) {
    static final Expressions PLAIN = new Expressions("%s", "%s", "%s", "%s", "%s");
  }

  /** A type with no limit, and the standard codec. */
  public static Storage of(Type type) {
    return new Storage(
        Column.of("value", type), Capacity.ANY, Codec.standard(type), false, Expressions.PLAIN);
  }

  /** Text or bytes of varying length. */
  public static Storage varying(Type type, int length, Capacity capacity) {
    return of(type).sized(length, null, null).holding(capacity).widening();
  }

  /** CHAR, whose padding is no part of the value. */
  public static Storage padded(int length, Capacity capacity) {
    return of(Type.TEXT)
        .sized(length, null, null)
        .holding(capacity.and(Capacity.UNPADDED))
        .readBy(Codec.reading(Type.TEXT, Codec::unpadded));
  }

  public static Storage integer(int bits, boolean signed) {
    int digits = Long.toUnsignedString(-1L >>> (Long.SIZE - bits + (signed ? 1 : 0))).length();
    return of(Type.INTEGER)
        .sized(null, digits, null)
        .holding(signed ? Capacity.signed(bits) : Capacity.unsigned(bits))
        .widening();
  }

  public static Storage fixedPoint(int precision, int scale) {
    return of(scale == 0 ? Type.INTEGER : Type.DECIMAL)
        .sized(null, precision, scale)
        .holding(Capacity.digits(precision, scale))
        .widening();
  }

  public static Storage single() {
    return of(Type.FLOAT).holding(Capacity.SINGLE).coded(Codec.SINGLE);
  }

  /** A time or timestamp with so many digits after the seconds. */
  public static Storage clock(Type type, int digits) {
    return of(type).sized(null, null, digits).holding(Capacity.fraction(digits));
  }

  public Type type() {
    return limits.type();
  }

  public Storage sized(
      @Nullable Integer length, @Nullable Integer precision, @Nullable Integer scale) {
    Column sized = new Column(limits.name(), type(), length, precision, scale);
    return new Storage(sized, capacity, codec, widens, sql);
  }

  /** This storage with a further limit. */
  public Storage holding(Capacity further) {
    Capacity both = capacity.equals(Capacity.ANY) ? further : capacity.and(further);
    return new Storage(limits, both, codec, widens, sql);
  }

  public Storage widening() {
    return new Storage(limits, capacity, codec, true, sql);
  }

  public Storage coded(Codec other) {
    return new Storage(limits, capacity, other, widens, sql);
  }

  public Storage readBy(Codec.Reader reader) {
    return coded(codec.readBy(reader));
  }

  /** This storage with its values crossing as text. */
  public Storage textual() {
    return coded(Codec.textual(type()));
  }

  public Storage selectedAs(String template) {
    return with(new Expressions(template, sql.ordered, sql.tested, sql.searched, sql.bound));
  }

  /** For a column that cannot be sorted or compared as it is. */
  public Storage orderedAs(String template) {
    return with(new Expressions(sql.selected, template, template, sql.searched, sql.bound));
  }

  /** For a column whose own order serves paging, but which conditions treat as text. */
  public Storage testedAs(String template) {
    return with(new Expressions(sql.selected, sql.ordered, template, template, sql.bound));
  }

  public Storage boundAs(String template) {
    return with(new Expressions(sql.selected, sql.ordered, sql.tested, sql.searched, template));
  }

  /** This storage standing in for a type that the database lacks, if it can. */
  public Storage standingFor(Type meant) {
    Codec adapted;
    if (type() == Type.TEXT && meant != Type.TEXT) {
      adapted = codec.readBy(Codec.textual(meant).reader());
    } else if (type() == Type.INTEGER && meant == Type.BOOLEAN) {
      return of(meant).coded(Codec.BIT);
    } else if (type() == Type.TIMESTAMP && meant == Type.DATE) {
      adapted = Codec.standard(meant);
    } else {
      return this;
    }
    return new Storage(Column.of(limits.name(), meant), capacity, adapted, false, sql);
  }

  private Storage with(Expressions other) {
    return new Storage(limits, capacity, codec, widens, other);
  }
}
