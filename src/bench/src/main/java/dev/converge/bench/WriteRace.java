package dev.converge.bench;

import static java.util.Objects.requireNonNull;

import dev.converge.testkit.Incidents;
import dev.converge.testkit.TestDatabase;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Converge and each of the peer's set-ups take turns at writing the same records. */
record WriteRace(Vendor vendor, List<String> tables, Plan plan) {
  static final int DEFAULT_ROWS = 200_000;

  private static final int WARM_UP_ROWS = 60_000;

  /**
   * Runs the race, and closes the writer. The first figure is for new rows, and any further one for
   * updates of them all. Each run is held against the peer's faster set-up in that run.
   */
  List<Figure> run(Writer converge, List<Figure> figures) throws Exception {
    List<Writer> writers = new ArrayList<>(vendor.peers(tables));
    writers.add(converge);
    try {
      for (Writer writer : writers) {
        rates(writer, Math.min(plan.rows(), WARM_UP_ROWS), figures.size());
      }
      for (int run = 0; run < plan.runs(); run++) {
        Map<Writer, double[]> rates = new LinkedHashMap<>();
        for (Writer writer : writers) {
          rates.put(writer, rates(writer, plan.rows(), figures.size()));
        }
        for (int pass = 0; pass < figures.size(); pass++) {
          score(figures.get(pass), pass, rates, converge);
        }
        // Nobody always goes first.
        Collections.rotate(writers, 1);
      }
      return figures;
    } finally {
      for (Writer writer : writers) {
        writer.close();
      }
    }
  }

  private double[] rates(Writer writer, int rows, int passes) throws Exception {
    TestDatabase database = writer.database();
    double[] rates = new double[passes];
    for (int pass = 0; pass < passes; pass++) {
      Load load = new Load(tables, rows, Incidents.FIRST_VERSION + pass);
      rates[pass] = rows / writer.write(load);
      System.err.printf(
          Locale.ROOT, "    (%s, pass %d: %,.0f rows/s)%n", writer.name(), pass + 1, rates[pass]);
      load.checkStoredIn(database);
      for (String table : tables) {
        if (pass == passes - 1) {
          database.execute("TRUNCATE TABLE " + table);
        }
        vendor.settle(database, table);
      }
    }
    return rates;
  }

  private static void score(Figure figure, int pass, Map<Writer, double[]> rates, Writer converge) {
    double bestPeer = 0;
    for (Map.Entry<Writer, double[]> entry : rates.entrySet()) {
      double rate = entry.getValue()[pass];
      figure.detail(entry.getKey().name() + ", rows/s", rate);
      if (!entry.getKey().equals(converge)) {
        bestPeer = Math.max(bestPeer, rate);
      }
    }
    figure.add(requireNonNull(rates.get(converge))[pass] / bestPeer);
  }
}
