package dev.converge.database.postgres;

import dev.converge.database.dialect.StoredColumn;
import dev.converge.record.Row;
import java.nio.ByteBuffer;
import java.sql.Array;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.TypeInfo;
import org.postgresql.jdbc.PgArray;

/** One column of some rows, in the binary form of an array. */
final class WireArray {
  // Dimensions, a flag for NULLs, the elements' type, their number, and the first one's subscript.
  private static final int HEADER = 5 * Integer.BYTES;
  private static final int TYPE_AT = 2 * Integer.BYTES;

  private final Wire wire;
  private final ByteBuffer out;

  private WireArray(Wire wire, int rows, int bytes) {
    this.wire = wire;
    out = ByteBuffer.allocate(HEADER + rows * Integer.BYTES + bytes);
    out.putInt(1).putInt(1).putInt(0).putInt(rows).putInt(1);
  }

  /** Goes row by row, as the rows lie in memory, and sizes most arrays exactly. */
  static List<WireArray> of(List<StoredColumn> columns, List<Row> rows) {
    Wire[] wires = columns.stream().map(Wire::of).toArray(Wire[]::new);
    int[] values = new int[wires.length];
    int[] bytes = new int[wires.length];
    for (Row row : rows) {
      for (int i = 0; i < wires.length; i++) {
        values[i] += row.isNull(i) ? 0 : 1;
        bytes[i] += row.length(i);
      }
    }
    WireArray[] arrays = new WireArray[wires.length];
    Arrays.setAll(
        arrays, i -> new WireArray(wires[i], rows.size(), wires[i].room(values[i], bytes[i])));
    for (Row row : rows) {
      for (int i = 0; i < arrays.length; i++) {
        arrays[i].wire.write(arrays[i].out, row, i);
      }
    }
    return List.of(arrays);
  }

  /** The parameter, as an array of the type of that name. */
  Array as(String type, BaseConnection connection) throws SQLException {
    TypeInfo types = connection.getTypeInfo();
    byte[] whole = out.putInt(TYPE_AT, types.getPGType(type)).array();
    byte[] used = out.hasRemaining() ? Arrays.copyOf(whole, out.position()) : whole;
    return new PgArray(connection, types.getPGArrayType(type), used);
  }
}
