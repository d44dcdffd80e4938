package dev.converge.bench;

import dev.converge.testkit.TestDatabase;
import java.io.IOException;

/** A program that upserts records into a database of its own. */
interface Writer extends AutoCloseable {
  String name();

  TestDatabase database();

  /** Gets the records ready, writes them, and returns the seconds that the writing took. */
  double write(Load load) throws Exception;

  @Override
  void close() throws IOException;
}
