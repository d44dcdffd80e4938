package dev.converge.database.postgres;

import dev.converge.database.DatabaseContract;
import dev.converge.database.Mirror;
import dev.converge.testkit.Servers;
import java.nio.file.Path;

class PostgresTest extends DatabaseContract {
  @Override
  protected Mirror open(Path scratch) {
    return new Mirror(Servers.postgres().newDatabase());
  }

  @Override
  public String generatedColumns() {
    return "id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY, twice integer GENERATED ALWAYS AS (rank * 2) STORED";
  }
}
