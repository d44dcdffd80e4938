package dev.converge.servicenow.read;

import static java.util.Objects.requireNonNullElse;

import dev.converge.record.Chunks;
import dev.converge.record.Key;
import dev.converge.record.Row;
import dev.converge.servicenow.InstanceSettings;
import dev.converge.servicenow.read.AdaptivePageReader.Slice;
import dev.converge.status.Threads;
import dev.converge.table.KeyRange;
import dev.converge.table.PageResult;
import dev.converge.table.RefusedException;
import dev.converge.table.Visibility;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads ranges of a table page by page. An instance applies the limit before its access rules, so a
 * short or empty page proves nothing: only a count says where a range ends. Any thread may call it.
 */
public final class TablePager {
  private static final int MAX_STEPS_WITHOUT_COUNT = 200;

  /** A scan of so few columns, such as keys and versions, takes long pages. */
  private static final int MAX_NARROW_COLUMNS = 4;

  /** A slice with room for so many more rows is short, whatever its size. */
  private static final int AMPLE_ROOM = 500;

  private final TableApi api;
  private final AdaptivePageReader slices;
  private final AdaptivePageReader longSlices;
  private final int connections;
  // Tables known to hide rows. Their short pages are seldom the last, and counting the rest after
  // each would take quadratic time.
  private final Set<String> hidingTables = ConcurrentHashMap.newKeySet();

  /** About how many rows are left in each range that is being read page by page. */
  private final Map<TableRange, Long> rowsLeft = new ConcurrentHashMap<>();

  private record TableRange(String table, KeyRange range) {}

  private record CountedPage(PageResult page, long rowsLeft) {}

  public TablePager(TableApi api, InstanceSettings settings) {
    this.api = api;
    this.slices = new AdaptivePageReader(api, settings.pageSize(), settings.pageSize());
    this.longSlices = new AdaptivePageReader(api, settings.pageSize(), settings.longPageSize());
    this.connections = settings.connections();
  }

  /** The most rows that a scan asks for at once. */
  int pageSizeOfScan(TableQuery query) {
    return scanReader(query).largest();
  }

  private AdaptivePageReader scanReader(TableQuery query) {
    return query.schema().fields().size() <= MAX_NARROW_COLUMNS ? longSlices : slices;
  }

  public PageResult page(TableQuery query, List<String> order, KeyRange range, Consumer<Row> sink) {
    PageOrder pageOrder = new PageOrder(query.schema(), order);
    List<TableQuery> pieces = query.pieces();
    if (pieces.size() > 1) {
      return pageOfPieces(pieces, pageOrder, range, sink);
    }
    PageRead read = new PageRead(query, pageOrder, range, sink);
    // A poll has no last page, and a count of a whole table can take long.
    if (!order.equals(query.schema().key()) || range.equals(KeyRange.ALL)) {
      return read.read();
    }
    CountedPage counted =
        read.readCounting(slices, rowsLeft.remove(new TableRange(query.table(), range)));
    Key last = counted.page().resumeAfter();
    if (last != null) {
      rowsLeft.put(new TableRange(query.table(), range.restAfter(last)), counted.rowsLeft());
    }
    return counted.page();
  }

  /**
   * A page of a query that is too long for one URL ends where the first of its pieces' pages does.
   * Only the instance knows its own order, so a piece that was read past there is read again.
   */
  private PageResult pageOfPieces(
      List<TableQuery> pieces, PageOrder order, KeyRange range, Consumer<Row> sink) {
    List<Row> rows = new ArrayList<>();
    Visibility visibility = Visibility.COMPLETE;
    Key end = null;
    KeyRange covered = range;
    List<TableQuery> readPastEnd = List.of();
    for (int i = 0; i < pieces.size(); i++) {
      List<Row> ofPiece = new ArrayList<>();
      PageResult page = new PageRead(pieces.get(i), order, covered, ofPiece::add).read();
      visibility = visibility.and(page.visibility());
      if (page.resumeAfter() != null) {
        end = page.resumeAfter();
        covered = new KeyRange(range.after(), end);
        readPastEnd = pieces.subList(0, i);
        rows.clear();
      }
      rows.addAll(ofPiece);
    }
    visibility = visibility.and(scan(readPastEnd, order, covered, rows::add));
    rows.stream().sorted(order::compare).forEach(sink);
    return new PageResult(end, visibility);
  }

  public Visibility scan(TableQuery query, KeyRange range, Consumer<Row> sink) {
    return scan(query.pieces(), new PageOrder(query.schema(), query.schema().key()), range, sink);
  }

  private Visibility scan(
      List<TableQuery> pieces, PageOrder order, KeyRange range, Consumer<Row> sink) {
    Visibility visibility = Visibility.COMPLETE;
    for (TableQuery piece : pieces) {
      visibility = visibility.and(scanPiece(piece, order, range, sink));
    }
    return visibility;
  }

  private Visibility scanPiece(
      TableQuery piece, PageOrder order, KeyRange range, Consumer<Row> sink) {
    Visibility visibility = Visibility.COMPLETE;
    Long expected = null;
    for (KeyRange rest = range; rest != null; ) {
      CountedPage counted =
          new PageRead(piece, order, rest, sink).readCounting(scanReader(piece), expected);
      expected = counted.rowsLeft();
      PageResult page = counted.page();
      visibility = visibility.and(page.visibility());
      rest = page.resumeAfter() == null ? null : range.restAfter(page.resumeAfter());
    }
    return visibility;
  }

  /** Reads only the first page of each piece of a query. Returns true if none of them was full. */
  public boolean readFirstPages(TableQuery query, Consumer<Row> sink) {
    PageOrder order = new PageOrder(query.schema(), query.schema().key());
    boolean hadRoom = true;
    for (List<TableQuery> pieces : Chunks.of(query.pieces(), connections)) {
      List<Callable<Slice>> reads = new ArrayList<>();
      pieces.forEach(piece -> reads.add(() -> slices.read(piece, order, 0)));
      for (Slice slice : Threads.together("look-up", reads)) {
        if (!slice.unreadable()) {
          slice.rows().forEach(sink);
        }
        hadRoom &= slice.rows().size() < slice.size();
      }
    }
    return hadRoom;
  }

  public static Visibility uncounted(String table) {
    return Visibility.traceless(
        "the instance does not count " + table + ", so access rules may hide rows");
  }

  /** The reading of one page. */
  private final class PageRead {
    private final TableQuery query;
    private final PageOrder order;
    private final KeyRange range;
    private final TableQuery rest;
    private final Consumer<Row> sink;

    PageRead(TableQuery query, PageOrder order, KeyRange range, Consumer<Row> sink) {
      this.query = query;
      this.order = order;
      this.range = range;
      this.rest = query.and(order.within(range));
      this.sink = sink;
    }

    PageResult read() {
      return from(slices.read(rest, order, 0));
    }

    /**
     * Has a range's first page counted, and the one that should be the last by that count, which
     * then needs no further request. Counting each would take quadratic time.
     *
     * @param expected what the page before left; null for the first
     */
    CountedPage readCounting(AdaptivePageReader reader, @Nullable Long expected) {
      Slice first = reader.read(rest, order, 0, expected == null || expected < reader.largest());
      long rows = first.total().orElse(requireNonNullElse(expected, Long.MAX_VALUE));
      return new CountedPage(from(first), rows - first.size());
    }

    private PageResult from(Slice first) {
      return first.rows().isEmpty() ? stepOverHidden(countOfRest(first)) : emit(first, false);
    }

    private Optional<Long> countOfRest(Slice first) {
      return first.total().or(() -> api.count(rest));
    }

    /** Steps past hidden rows, from offset 0, as the counted rows may have been added just now. */
    private PageResult stepOverHidden(Optional<Long> count) {
      long offset = 0;
      for (int step = 0;
          count.isPresent() ? offset < count.get() : hasVisibleRowsLeft(step);
          step++) {
        Slice slice = slices.read(rest, order, offset);
        if (!slice.rows().isEmpty()) {
          return emit(slice, offset > 0);
        }
        // Slices overlap, so that no row is skipped if hidden rows before it are deleted.
        offset += Math.max(1, slice.size() / 2);
      }
      if (count.isEmpty()) {
        return new PageResult(null, uncounted(query.table()));
      }
      return new PageResult(null, count.get() == 0 ? Visibility.COMPLETE : hiddenAmong(rest, 0));
    }

    /**
     * Where there is no count, reads the range backwards to see whether any visible row is left.
     */
    private boolean hasVisibleRowsLeft(int step) {
      if (step == MAX_STEPS_WITHOUT_COUNT) {
        throw new RefusedException(
            "cannot get past the rows of "
                + query.table()
                + " that access rules hide; let the account read or count them");
      }
      return !api.fewRows(rest.only(List.of()), order.descending(), slices.largest(), 0).isEmpty();
    }

    private PageResult emit(Slice slice, boolean afterHidden) {
      List<Row> rows = slice.rows();
      order.check(rows, range);
      Row last = rows.get(rows.size() - 1);
      Key position = order.positionOf(last);
      if (slice.unreadable()) {
        String row = "row " + query.schema().keyOf(last) + " of " + query.table();
        return new PageResult(position, new Visibility("the instance cannot deliver " + row));
      }
      PageResult page =
          afterHidden ? new PageResult(position, hidden()) : resultOf(slice, position);
      rows.forEach(sink);
      return page;
    }

    private PageResult resultOf(Slice slice, Key position) {
      int seen = slice.rows().size();
      if (seen >= slice.size()) {
        return new PageResult(position, Visibility.COMPLETE);
      }
      // Trust a count only for a short slice: a few deletes could match a fuller one by chance.
      if ((seen <= slice.size() / 2 || seen <= slice.size() - AMPLE_ROOM)
          && !hidingTables.contains(query.table())
          && countOfRest(slice).equals(Optional.of((long) seen))) {
        return new PageResult(null, Visibility.COMPLETE);
      }
      TableQuery passed = query.and(order.within(new KeyRange(range.after(), position)));
      return new PageResult(position, hiddenAmong(passed, seen));
    }

    /** Blames access rules for a count above the rows seen, unless a second read finds new rows. */
    private Visibility hiddenAmong(TableQuery rows, int seen) {
      Long count = api.count(rows).orElse(null);
      if (count == null) {
        return uncounted(query.table());
      }
      if (count <= seen) {
        return Visibility.COMPLETE;
      }
      boolean wereAdded =
          !hidingTables.contains(query.table())
              && seen > 0
              && api.fewRows(rows.only(List.of()), List.of(), seen + 2 * slices.largest(), 0).size()
                  >= count;
      return wereAdded ? Visibility.COMPLETE : hidden();
    }

    private Visibility hidden() {
      hidingTables.add(query.table());
      return new Visibility("access rules hide rows of " + query.table() + " from this account");
    }
  }
}
