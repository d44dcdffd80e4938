package dev.converge.database.postgres;

import dev.converge.database.dialect.Batch;
import dev.converge.database.dialect.Statements;
import dev.converge.database.dialect.StoredColumn;
import dev.converge.database.dialect.StoredTable;
import dev.converge.record.Fields;
import dev.converge.record.Row;
import dev.converge.record.RowBuilder;
import dev.converge.record.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Partial records of many shapes, as one update. Each row is widened to all the shapes' columns,
 * and ends with a mask that says which of them it sets, and then the version that it was found at.
 */
final class MixedUpdate {
  private final StoredTable table;
  private final List<Batch> batches;
  private final List<StoredColumn> columns;

  MixedUpdate(List<Batch> batches) {
    this.table = batches.get(0).table();
    this.batches = batches;
    Set<String> names = new HashSet<>();
    batches.forEach(batch -> names.addAll(batch.rows().get(0).fields().names()));
    this.columns =
        table.columns().values().stream().filter(each -> names.contains(each.name())).toList();
  }

  /** The forms of the staged columns, if all have one. */
  Optional<Wire[]> wires() {
    return Wire.of(Stream.concat(columns.stream(), table.version().stream()).toList())
        .map(
            wires -> {
              List<Wire> all = new ArrayList<>(List.of(wires));
              all.add(columns.size(), Wire.BYTEA);
              return all.toArray(Wire[]::new);
            });
  }

  /** A query that has the staged columns. */
  String definition() {
    StringJoiner select = new StringJoiner(", ", "SELECT ", " FROM " + table.sql());
    IntStream.range(0, columns.size()).forEach(i -> select.add(columns.get(i).sql() + " AS c" + i));
    select.add("''::bytea AS mask");
    table.version().ifPresent(version -> select.add(version.sql() + " AS found"));
    return select.toString();
  }

  /** The widened rows. */
  Batch rows() {
    Fields fields =
        Fields.of(IntStream.rangeClosed(0, columns.size()).mapToObj(i -> "c" + i).toList());
    Batch all = new Batch(table, columns, new ArrayList<>(), new ArrayList<>());
    RowBuilder widened = new RowBuilder();
    for (Batch batch : batches) {
      Fields shape = batch.rows().get(0).fields();
      int[] positions = columns.stream().mapToInt(column -> shape.indexOf(column.name())).toArray();
      byte[] mask = new byte[positions.length];
      IntStream.range(0, mask.length).forEach(i -> mask[i] = (byte) (positions[i] < 0 ? 0 : 1));
      for (Row row : batch.rows()) {
        Arrays.stream(positions).forEach(position -> widened.add(row, position));
        widened.add(Type.ofBytes(mask));
        all.rows().add(widened.build(fields));
      }
      all.versions().addAll(batch.versions());
    }
    return all;
  }

  String statement(String stage) {
    StringJoiner set = new StringJoiner(", ");
    StringJoiner where = new StringJoiner(" AND ");
    for (int i = 0; i < columns.size(); i++) {
      String column = columns.get(i).sql();
      if (table.schema().key().contains(columns.get(i).name())) {
        where.add("t." + column + " = s.c" + i);
      } else {
        set.add(
            column
                + " = CASE get_byte(s.mask, "
                + i
                + ") WHEN 1 THEN s.c"
                + i
                + " ELSE t."
                + column
                + " END");
      }
    }
    table.version().ifPresent(each -> where.add(Statements.stillAt("t." + each.sql(), "s.found")));
    return "UPDATE " + table.sql() + " t SET " + set + " FROM " + stage + " s WHERE " + where;
  }
}
