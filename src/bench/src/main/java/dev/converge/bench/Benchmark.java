package dev.converge.bench;

import dev.converge.testkit.Incidents;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One kind of work to measure. */
interface Benchmark {
  /** The records of every benchmark. */
  Incidents INCIDENTS = new Incidents(1);

  /** The table of the benchmarks that have only one. */
  String TABLE = "incident";

  int defaultRows();

  /** Warms up, then measures. Throws if anyone's result is wrong. */
  List<Figure> run(Plan plan) throws Exception;

  static void check(String what, @Nullable Object actual, Object expected) {
    if (!expected.equals(actual)) {
      throw new IllegalStateException(
          "Wrong result: " + what + " is " + actual + ", and should be " + expected);
    }
  }
}
