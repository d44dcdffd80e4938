package dev.converge.bench;

import dev.converge.testkit.Incidents;
import dev.converge.testkit.TestDatabase;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One encrypted XML record a message, five tables mixed, into PostgreSQL. */
final class EncryptedXmlWrites implements Benchmark {
  private static final List<String> TABLES =
      List.of(TABLE, "problem", "change_request", "sc_task", "sc_req_item");
  private static final Messages MESSAGES = new Messages("the key of the benchmark's messages");

  @Override
  public int defaultRows() {
    return WriteRace.DEFAULT_ROWS;
  }

  @Override
  public List<Figure> run(Plan plan) throws Exception {
    TestDatabase database = Vendor.POSTGRES.newDatabase();
    return new WriteRace(Vendor.POSTGRES, TABLES, plan)
        .run(
            new ConvergeWriter(plan, database, MESSAGES, EncryptedXmlWrites::encode),
            List.of(new Figure("New rows", "times Debezium's rate", 0.8, 1.5)));
  }

  private static Stream<byte[]> encode(Load load) {
    return IntStream.range(0, load.rows())
        .mapToObj(
            index -> {
              String table = load.table(index);
              return MESSAGES.message(table + ".insert", Incidents.xml(table, load.record(index)));
            });
  }
}
