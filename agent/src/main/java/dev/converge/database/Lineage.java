package dev.converge.database;

import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Function;

/** Orders tables by their foreign keys. */
final class Lineage {
  private Lineage() {}

  /** The tables, each after those that it refers to, as far as cycles allow. */
  static Set<String> parentsFirst(Set<String> tables, Function<String, Set<String>> parents) {
    Set<String> waiting = new HashSet<>(tables);
    Set<String> ordered = new LinkedHashSet<>();
    tables.forEach(table -> visit(table, parents, waiting, ordered));
    return ordered;
  }

  private static void visit(
      String table,
      Function<String, Set<String>> parents,
      Set<String> waiting,
      Set<String> ordered) {
    if (waiting.remove(table)) {
      parents.apply(table).forEach(parent -> visit(parent, parents, waiting, ordered));
      ordered.add(table);
    }
  }
}
