package dev.converge.report;

/** The forms in which executions are exported. All but PDF are UTF-8. */
public enum Format {
  TEXT,
  JSON,
  CSV,
  PDF
}
