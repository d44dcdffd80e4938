package dev.converge.database;

import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** What every database does alike. Each vendor's test extends this. */
public abstract class DatabaseContract
    implements WriteRuleContract,
        ValuesContract,
        EvolutionContract,
        NamesContract,
        ReadingContract,
        DbaContract,
        WorkersContract {
  protected Mirror mirror;

  /** Opens an empty database. */
  protected abstract Mirror open(Path scratch);

  @BeforeEach
  void openMirror(@TempDir Path scratch) {
    mirror = open(scratch);
  }

  @AfterEach
  void closeMirror() {
    mirror.close();
  }

  @Override
  public Mirror mirror() {
    return mirror;
  }
}
