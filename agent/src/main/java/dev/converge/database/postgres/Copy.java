package dev.converge.database.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.converge.database.dialect.Batch;
import dev.converge.database.dialect.Bulk;
import dev.converge.database.dialect.Session;
import dev.converge.database.dialect.Staging;
import dev.converge.database.dialect.Statements;
import dev.converge.database.dialect.StoredColumn;
import dev.converge.record.Row;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyIn;

/** Inserts by COPY, and updates by COPY to a temporary table and one UPDATE from it. */
final class Copy implements Bulk {
  // Below this, statements are quicker than emptying a temporary table.
  private static final int STAGED_ROWS = 16;
  // A shape with fewer rows is not worth a statement of its own, where there are many such.
  private static final int MIXED_ROWS = 200;
  private static final int CHUNK = 64 << 10;
  private static final int SLACK = 64;
  private static final byte[] HEADER =
      HexFormat.of().parseHex("5047434f50590aff0d0a00" + "00".repeat(8));

  @Override
  public long insert(Session session, Batch batch) throws SQLException {
    Optional<Wire[]> wires = Wire.of(batch.columns());
    // COPY does not serve a table under row-level security.
    if (wires.isEmpty() || batch.table().description().doubt() != null) {
      return Statements.insert(session, batch);
    }
    return copy(session, batch.table().sql() + " (" + batch.columnList() + ")", batch, wires.get());
  }

  @Override
  public long update(Session session, Batch batch) throws SQLException {
    Optional<Wire[]> wires = Wire.of(batch.sourceColumns());
    if (wires.isEmpty() || batch.rows().size() < STAGED_ROWS) {
      return Statements.update(session, batch);
    }
    Staging staging = new Staging(batch);
    String definition =
        "SELECT " + staging.aliased(StoredColumn::sql) + " FROM " + batch.table().sql();
    String stage = stage(session, definition, batch.table().outline());
    copy(session, stage, batch, wires.get());
    return session.execute(
        staging.statement("UPDATE %1$s t SET %5$s FROM %2$s s WHERE %3$s AND %4$s", stage));
  }

  @Override
  public long updateAll(Session session, List<Batch> batches) throws SQLException {
    Map<Boolean, List<Batch>> bySmallness =
        batches.stream()
            .collect(Collectors.partitioningBy(batch -> batch.rows().size() < MIXED_ROWS));
    List<Batch> small = requireNonNull(bySmallness.get(true));
    MixedUpdate mixed = small.size() < STAGED_ROWS ? null : new MixedUpdate(small);
    Optional<Wire[]> wires = mixed == null ? Optional.empty() : mixed.wires();
    if (mixed == null || wires.isEmpty()) {
      return Bulk.super.updateAll(session, batches);
    }
    Batch rows = mixed.rows();
    String stage = stage(session, mixed.definition(), rows.table().outline());
    copy(session, stage, rows, wires.get());
    return session.execute(mixed.statement(stage))
        + Bulk.super.updateAll(session, requireNonNull(bySmallness.get(false)));
  }

  /**
   * An empty temporary table. A session keeps a few, each for as long as batches of the same shape
   * come to it, since making one for every batch would bloat the catalogue.
   */
  private static String stage(Session session, String definition, String outline)
      throws SQLException {
    String shape = UUID.nameUUIDFromBytes((definition + outline).getBytes(UTF_8)).toString();
    String stage = "pg_temp.converge_stage_" + shape.substring(0, 2);
    String comment =
        session.strings("SELECT obj_description(to_regclass(?), 'pg_class')", stage).get(0);
    session.execute(
        shape.equals(comment)
            ? "TRUNCATE " + stage
            : "DROP TABLE IF EXISTS %1$s; CREATE TABLE %1$s%4$s AS %2$s WITH NO DATA; COMMENT ON TABLE %1$s IS '%3$s'"
                .formatted(stage, definition, shape, PostgresDialect.WHOLE_ROWS));
    return stage;
  }

  private static long copy(Session session, String into, Batch batch, Wire[] wires)
      throws SQLException {
    CopyIn copy =
        session
            .connection()
            .unwrap(PGConnection.class)
            .getCopyAPI()
            .copyIn("COPY " + into + " FROM STDIN (FORMAT binary)");
    try {
      ByteBuffer out = ByteBuffer.allocate(batch.rows().size() == 1 ? SLACK : CHUNK).put(HEADER);
      for (int i = 0; i < batch.rows().size(); i++) {
        Row row = batch.rows().get(i);
        String found = wires.length > row.fields().size() ? batch.versions().get(i) : null;
        byte[] version = found == null ? null : found.getBytes(UTF_8);
        int room =
            row.bytes().length + (version == null ? 0 : version.length) + wires.length * SLACK;
        if (out.remaining() < room) {
          copy.writeToCopy(out.array(), 0, out.position());
          out = out.capacity() < room ? ByteBuffer.allocate(room) : out.clear();
        }
        write(out, wires, row, version);
      }
      out.putShort((short) -1);
      copy.writeToCopy(out.array(), 0, out.position());
      return copy.endCopy();
    } catch (RuntimeException e) {
      copy.cancelCopy();
      throw e;
    }
  }

  private static void write(ByteBuffer out, Wire[] wires, Row row, byte @Nullable [] version) {
    out.putShort((short) wires.length);
    int size = row.fields().size();
    for (int i = 0; i < wires.length; i++) {
      if (i < size && !row.isNull(i)) {
        wires[i].write(out, row.bytes(), row.start(i), row.length(i));
      } else if (i == size && version != null) {
        wires[i].write(out, version, 0, version.length);
      } else {
        out.putInt(-1);
      }
    }
  }
}
