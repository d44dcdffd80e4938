package dev.converge.bench;

/**
 * How much to measure.
 *
 * @param javaOptions for Converge's JVMs
 */
record Plan(int rows, int runs, String javaOptions) {
  Plan {
    if (rows < 1 || runs < 1) {
      throw new IllegalArgumentException(
          "--rows and --runs must be at least 1, but are " + rows + " and " + runs);
    }
  }
}
