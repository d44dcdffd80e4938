package dev.converge.bench;

import dev.converge.testkit.Servers;
import dev.converge.testkit.TestDatabase;
import java.util.List;

/** A database to write to, and the ways in which Debezium's sink can be fastest on it. */
enum Vendor {
  POSTGRES {
    @Override
    TestDatabase newDatabase() {
      return Servers.postgres().newDatabase();
    }

    @Override
    List<Writer> peers(List<String> tables) {
      TestDatabase unnested = withTables(tables);
      TestDatabase rewritten = withTables(tables);
      return List.of(
          new DebeziumSink("UNNEST", unnested, unnested.url(), true),
          new DebeziumSink(
              "rewritten batches",
              rewritten,
              rewritten.url() + "?reWriteBatchedInserts=true",
              false));
    }

    @Override
    void settle(TestDatabase database, String table) {
      database.execute("CHECKPOINT");
    }

    /** The sink would give the key a slower collation in a table of its own making. */
    private TestDatabase withTables(List<String> tables) {
      TestDatabase database = newDatabase();
      tables.forEach(table -> Benchmark.INCIDENTS.load(database, table, 0));
      return database;
    }
  },

  MARIADB {
    @Override
    TestDatabase newDatabase() {
      return Servers.mariaDb().newDatabase();
    }

    @Override
    List<Writer> peers(List<String> tables) {
      TestDatabase own = newDatabase();
      TestDatabase rewritten = newDatabase();
      return List.of(
          new DebeziumSink(
              "MariaDB's driver", own, own.url().replace("jdbc:mysql:", "jdbc:mariadb:"), false),
          new DebeziumSink(
              "Connector/J rewritten",
              rewritten,
              rewritten.url()
                  + "?rewriteBatchedStatements=true&sslMode=DISABLED&nullDatabaseMeansCurrent=true",
              false));
    }

    @Override
    void settle(TestDatabase database, String table) {
      database.execute("FLUSH TABLES " + table + " FOR EXPORT", "UNLOCK TABLES");
    }
  };

  abstract TestDatabase newDatabase();

  /** Starts each of the peer's set-ups, in a database of its own. */
  abstract List<Writer> peers(List<String> tables);

  /** Flushes what earlier writes left in memory, so that the next writer does not pay for it. */
  abstract void settle(TestDatabase database, String table);
}
