package dev.converge.database;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import dev.converge.database.dialect.Session;
import dev.converge.database.dialect.Sql;
import dev.converge.database.dialect.StoredColumn;
import dev.converge.database.dialect.StoredTable;
import dev.converge.record.JsonRecords;
import dev.converge.record.Key;
import dev.converge.record.Row;
import dev.converge.table.WriteRule;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** What deletes leave behind in a target: tombstones, and copies of rows. */
final class Remains {
  private Remains() {}

  /** Most targets have none, and then no table of a batch need look for its own. */
  static boolean hasTombstones(Session session, StoredTable tombstones, Sql among)
      throws SQLException {
    List<Row> any = new ArrayList<>();
    new Query(session, tombstones, tombstones.schema().fields())
        .window(among, tombstones.column(OwnTable.ID).sql(), 0, 1, any::add);
    return !any.isEmpty();
  }

  static void findTombstones(
      Session session, StoredTable tombstones, String table, Collection<WriteRule> rules)
      throws SQLException {
    String scope = OwnTable.hash(table);
    if (!hasTombstones(session, tombstones, OwnTable.within(tombstones, scope))) {
      return;
    }
    Map<Key, WriteRule> byId = new HashMap<>();
    rules.forEach(rule -> byId.put(Key.of(id(scope, rule.key())), rule));
    new Query(session, tombstones, tombstones.schema().fields())
        .lookUp(
            List.of(OwnTable.ID),
            byId.keySet(),
            Filters.all(),
            (id, row) ->
                requireNonNull(byId.get(id))
                    .foundTombstone(Instant.parse(requireNonNull(row.get("stamp")))));
  }

  static void keepTombstones(
      Session session, StoredTable tombstones, String table, Collection<WriteRule> rules)
      throws SQLException {
    String scope = OwnTable.hash(table);
    List<Row> rows = new ArrayList<>();
    for (WriteRule rule : rules) {
      Instant stamp = rule.newTombstone();
      if (stamp != null) {
        rows.add(OwnTable.TOMBSTONES.row(id(scope, rule.key()), stamp.toString(), now()));
      }
    }
    OwnTable.put(session, tombstones, rows);
  }

  /** Copies rows that are about to be deleted, a few at a time, as they may be large. */
  static void keepCopies(
      Session session, StoredTable copies, StoredTable table, String execution, List<Key> keys)
      throws SQLException {
    int atOnce = 64;
    String scope = OwnTable.hash(table.name(), execution);
    Query query = new Query(session, table, table.schema().fields());
    JsonRecords json = new JsonRecords();
    for (int from = 0; from < keys.size(); from += atOnce) {
      List<Row> rows = new ArrayList<>();
      query.lookUp(
          table.schema().key(),
          keys.subList(from, Math.min(from + atOnce, keys.size())),
          Filters.all(),
          (key, row) -> rows.add(OwnTable.COPIES.row(id(scope, key), encode(json, row), now())));
      OwnTable.put(session, copies, rows);
    }
  }

  static void readCopies(
      Session session, StoredTable copies, String table, String execution, Consumer<Row> sink)
      throws SQLException {
    JsonRecords json = new JsonRecords();
    OwnTable.read(
        session,
        copies,
        OwnTable.within(copies, OwnTable.hash(table, execution)),
        row -> sink.accept(decode(json, requireNonNull(row.get("content")))));
  }

  static void purge(Session session, StoredTable table, Instant before) throws SQLException {
    StoredColumn written = table.column(OwnTable.WRITTEN);
    OwnTable.delete(
        session,
        table,
        new Sql(written.sql() + " < ")
            .value(written.storage(), Long.toString(before.toEpochMilli())));
  }

  private static String id(String scope, Key key) {
    return scope + OwnTable.hash(key.encode());
  }

  private static String now() {
    return Long.toString(System.currentTimeMillis());
  }

  private static String encode(JsonRecords json, Row row) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (JsonGenerator generator = JsonRecords.FACTORY.createGenerator(bytes)) {
      json.write(row, generator);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toString(UTF_8);
  }

  private static Row decode(JsonRecords json, String content) {
    try (JsonParser parser = JsonRecords.FACTORY.createParser(content)) {
      parser.nextToken();
      return json.read(parser);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
