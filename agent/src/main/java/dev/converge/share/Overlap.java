package dev.converge.share;

import dev.converge.record.Condition;
import dev.converge.record.Term;
import dev.converge.record.Times;
import dev.converge.table.RefusedException;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Arithmetic on the values of a polled column, which are timestamps or numbers. */
final class Overlap {
  /** How many rows of an overlap are remembered, so as not to be published at every poll. */
  static final int REMEMBERED = 200_000;

  /** How far back a counter is read where a timestamp would be read back by a duration. */
  private static final BigDecimal COUNTS = BigDecimal.valueOf(10_000);

  private static final Pattern NUMBER = Pattern.compile("-?[0-9]+(\\.[0-9]+)?");

  private Overlap() {}

  /** The rows past a value; all of them for null. */
  static Condition since(String column, @Nullable String value) {
    return value == null ? Condition.ALL : Condition.of(column, Term.Operator.GREATER, value);
  }

  /** A value far enough back that no commit still to come can be at or before it. */
  static @Nullable String before(@Nullable String value, Duration overlap) {
    if (value == null) {
      return null;
    }
    return NUMBER.matcher(value).matches()
        ? new BigDecimal(value).subtract(COUNTS).toPlainString()
        : Times.format(instant(value).minus(overlap).minusSeconds(1));
  }

  /** One row dated in the future must not hide every change until then. */
  static String notInFuture(String value) {
    Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
    return NUMBER.matcher(value).matches() || instant(value).isBefore(now)
        ? value
        : Times.format(now);
  }

  private static Instant instant(String value) {
    try {
      return value.equals("infinity") ? Instant.MAX : Times.parse(value);
    } catch (DateTimeException e) {
      throw new RefusedException("a polled column holds a value that is no timestamp or number");
    }
  }
}
