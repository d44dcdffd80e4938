package dev.converge.ledger;

/**
 * An execution's figures. All but the first count distinct keys over all rounds.
 *
 * @param compared what the first pass covered
 */
public record Counts(
    long compared,
    long missing,
    long changed,
    long extra,
    long reshared,
    long deleted,
    long unresolved) {

  public static final Counts ZERO = compared(0);

  public static Counts compared(long rows) {
    return new Counts(rows, 0, 0, 0, 0, 0, 0);
  }

  public Counts plus(Counts other) {
    return add(other, 1);
  }

  public Counts minus(Counts other) {
    return add(other, -1);
  }

  private Counts add(Counts other, int sign) {
    return new Counts(
        compared + sign * other.compared,
        missing + sign * other.missing,
        changed + sign * other.changed,
        extra + sign * other.extra,
        reshared + sign * other.reshared,
        deleted + sign * other.deleted,
        unresolved + sign * other.unresolved);
  }
}
