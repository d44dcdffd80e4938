package dev.converge.bench;

import dev.converge.testkit.Incidents;
import dev.converge.testkit.Servers;
import dev.converge.testkit.TestDatabase;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Queues of shapes that nothing was tuned for, into PostgreSQL. They have no peer and no goal. */
final class AwkwardWrites implements Benchmark {
  private static final int PACKED = 200;

  /**
   * One kind of queue.
   *
   * @param before statements that make the tables as it finds them
   * @param expected a query's FROM clause, which must count {@code rows} afterwards
   */
  private record Shape(
      String title,
      int records,
      int perMessage,
      IntFunction<byte[]> message,
      List<String> before,
      String expected,
      int rows) {}

  @Override
  public int defaultRows() {
    return 100_000;
  }

  @Override
  public List<Figure> run(Plan plan) throws Exception {
    TestDatabase database = Servers.postgres().newDatabase();
    List<Figure> figures = new ArrayList<>();
    try (Daemon daemon = Daemon.subscribing(plan, database, Messages.PLAIN);
        WorkQueue queue = daemon.openQueue()) {
      drain(queue, shapes(plan.rows()).get(0));
      for (Shape shape : shapes(plan.rows())) {
        Figure figure = new Figure(shape.title(), "records/s");
        for (int run = 0; run < plan.runs(); run++) {
          database.execute("DROP SCHEMA public CASCADE", "CREATE SCHEMA public");
          INCIDENTS.load(database, TABLE, shape.before().isEmpty() ? 0 : plan.rows());
          shape.before().forEach(database::execute);
          figure.add(shape.records() / drain(queue, shape));
          Benchmark.check(shape.title(), database.count(shape.expected()), (long) shape.rows());
        }
        System.err.println(figure.report());
        figures.add(figure);
      }
    }
    return figures;
  }

  private static double drain(WorkQueue queue, Shape shape) throws Exception {
    Stream<byte[]> records =
        IntStream.range(0, shape.records() / shape.perMessage()).mapToObj(shape.message());
    byte[] finish = Messages.PLAIN.compare(UUID.randomUUID().toString(), 1, true, List.of());
    return queue.fillAndDrain(Stream.concat(records, Stream.<byte[]>of(finish)), 1).seconds();
  }

  private static List<Shape> shapes(int rows) {
    List<String> empty = List.of();
    List<String> loaded = List.of("CHECKPOINT");
    List<String> picky =
        List.of("TRUNCATE incident", "ALTER TABLE incident ADD CHECK (sys_mod_count > 0)");
    String updated = TABLE + " WHERE sys_mod_count = 2";
    IntFunction<byte[]> mixed =
        i -> Messages.PLAIN.message("t" + i % 200 + ".insert", texts(i, 10, 20));
    IntFunction<byte[]> interleaved =
        i ->
            Messages.PLAIN.message(
                TABLE + (i % 5 == 0 ? ".delete" : ".update"), INCIDENTS.record(i, 2));
    return List.of(
        packed(
            "Rows of 3 columns",
            "narrow",
            rows * 5,
            i -> texts(i, 2, 8),
            empty,
            "narrow",
            rows * 5),
        packed(
            "Rows of 400 columns",
            "wide",
            rows / 5,
            i -> texts(i, 399, 8),
            empty,
            "wide",
            rows / 5),
        new Shape(
            "Values of 1 MB",
            rows / 500,
            1,
            i -> Messages.PLAIN.message("large.insert", texts(i, 1, 1 << 20)),
            empty,
            "large",
            rows / 500),
        new Shape("200 new tables, one record a message", rows, 1, mixed, empty, "t7", rows / 200),
        packed(
            "Partial updates, each of its own shape",
            TABLE,
            rows / 2,
            AwkwardWrites::partial,
            loaded,
            updated,
            rows / 2),
        packed(
            "One hot key",
            TABLE,
            rows,
            i -> INCIDENTS.record(0, i + 1),
            empty,
            TABLE + " WHERE sys_mod_count = " + rows,
            1),
        new Shape(
            "Every fifth message a delete",
            rows / 2,
            1,
            interleaved,
            loaded,
            updated,
            rows / 2 - rows / 10),
        packed(
            "1% invalid values",
            TABLE, rows, i -> spoiled(i, "many"), empty, TABLE, rows - rows / 100),
        packed(
            "1% refused by a constraint",
            TABLE, rows, i -> spoiled(i, "0"), picky, TABLE, rows - rows / 100));
  }

  private static Shape packed(
      String title,
      String table,
      int records,
      IntFunction<Map<String, String>> record,
      List<String> before,
      String expected,
      int rows) {
    IntFunction<byte[]> message =
        i ->
            Messages.PLAIN.message(
                table + ".bulk",
                IntStream.range(i * PACKED, (i + 1) * PACKED).mapToObj(record).toList());
    return new Shape(title, records, PACKED, message, before, expected, rows);
  }

  private static Map<String, String> texts(int index, int columns, int length) {
    Random random = new Random(index);
    Map<String, String> record = new LinkedHashMap<>(Map.of(Incidents.KEY, INCIDENTS.key(index)));
    byte[] bytes = new byte[length * 3 / 4];
    for (int column = 0; column < columns; column++) {
      random.nextBytes(bytes);
      record.put("c" + column, Base64.getEncoder().encodeToString(bytes));
    }
    return record;
  }

  private static Map<String, String> partial(int index) {
    Random random = new Random(INCIDENTS.key(index).hashCode());
    Map<String, String> record = new LinkedHashMap<>(INCIDENTS.record(index, 2));
    record
        .keySet()
        .removeIf(
            name ->
                !name.equals(Incidents.KEY)
                    && !name.equals(Incidents.VERSION)
                    && random.nextInt(15) > 0);
    return record;
  }

  private static Map<String, String> spoiled(int index, String version) {
    Map<String, String> record = new HashMap<>(INCIDENTS.record(index));
    if (index % 100 == 37) {
      record.put(Incidents.VERSION, version);
    }
    return record;
  }
}
