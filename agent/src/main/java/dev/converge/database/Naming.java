package dev.converge.database;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.converge.database.dialect.Syntax;
import dev.converge.database.dialect.Syntax.Casing;
import java.util.Locale;
import java.util.function.Predicate;

/**
 * How names are fitted to a database.
 *
 * @param limit the most bytes in a name
 * @param upper whether new names are put in upper case
 * @param reserved names that the database keeps for itself
 */
record Naming(int limit, Casing casing, boolean upper, Predicate<String> reserved) {
  static Naming ofTables(Database database) {
    Syntax.Bounds bounds = database.dialect().syntax().bounds();
    int limit = requireNonNullElse(database.settings().overrides().nameLimit(), bounds.nameBytes());
    return new Naming(limit, bounds.casing(), false, OwnTable::isOwn);
  }

  static Naming ofColumns(Database database) {
    Naming tables = ofTables(database);
    boolean upper = database.settings().layout().uppercaseColumns();
    return new Naming(tables.limit, tables.casing, upper, database.dialect().syntax()::reserves);
  }

  /** The name to try for the nth time, counting from 1: shortened, and then also numbered. */
  String candidate(String name, int attempt) {
    String whole =
        (upper ? name.toUpperCase(Locale.ROOT) : name) + (attempt == 1 ? "" : "_" + attempt);
    if (size(whole) <= limit) {
      return whole;
    }
    int head = 0;
    while (size(whole.substring(0, whole.offsetByCodePoints(head, 1))) <= limit / 2) {
      head = whole.offsetByCodePoints(head, 1);
    }
    int tail = whole.length();
    while (size(whole.substring(whole.offsetByCodePoints(tail, -1))) < limit - limit / 2) {
      tail = whole.offsetByCodePoints(tail, -1);
    }
    return whole.substring(0, head) + "_" + whole.substring(tail);
  }

  /** One text for all the names that the database takes for the same. */
  String folded(String stored) {
    return casing == Casing.IGNORED ? stored.toLowerCase(Locale.ROOT) : stored;
  }

  /** What records call something that Converge did not name. */
  String natural(String stored) {
    boolean shouted =
        (upper || casing == Casing.UPPER) && stored.equals(stored.toUpperCase(Locale.ROOT));
    return shouted ? stored.toLowerCase(Locale.ROOT) : stored;
  }

  private static int size(String text) {
    return text.getBytes(UTF_8).length;
  }
}
