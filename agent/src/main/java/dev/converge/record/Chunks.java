package dev.converge.record;

import java.util.ArrayList;
import java.util.List;

/** Cuts lists into pieces of bounded size. */
public final class Chunks {
  private Chunks() {}

  /** Views of the list, in order; none for an empty one. */
  public static <T> List<List<T>> of(List<T> list, int size) {
    List<List<T>> chunks = new ArrayList<>();
    for (int from = 0; from < list.size(); from += size) {
      chunks.add(list.subList(from, Math.min(list.size(), from + size)));
    }
    return chunks;
  }
}
