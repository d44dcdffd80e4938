package dev.converge.database.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.converge.database.dialect.Batch;
import dev.converge.database.dialect.Codec;
import dev.converge.database.dialect.SqlTypes;
import dev.converge.database.dialect.StoredColumn;
import dev.converge.record.Row;
import dev.converge.record.Type;
import java.io.InputStream;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A batch as the lines that LOAD DATA reads, encoded a row at a time. */
final class Lines extends InputStream {
  private static final byte[] ESCAPES = new byte[256];

  static {
    ESCAPES[0] = '0';
    ESCAPES['\t'] = 't';
    ESCAPES['\n'] = 'n';
    ESCAPES['\\'] = '\\';
  }

  private final Batch batch;
  private final boolean[] hexadecimal;
  private final boolean[] bit;
  private byte[] line = new byte[0];
  private int position;
  private int end;
  private int nextRow;

  Lines(Batch batch, List<StoredColumn> columns) {
    this.batch = batch;
    hexadecimal = new boolean[columns.size()];
    bit = new boolean[columns.size()];
    for (int i = 0; i < bit.length; i++) {
      hexadecimal[i] = isHexadecimal(columns.get(i));
      bit[i] = columns.get(i).storage().codec().binder().equals(Codec.BIT.binder());
    }
  }

  static boolean isHexadecimal(StoredColumn column) {
    return column.type() == Type.BINARY && !column.field().type().matches(".*(char|text)");
  }

  @Override
  public int read() {
    return hasMore() ? line[position++] & 0xFF : -1;
  }

  @Override
  public int read(byte[] into, int offset, int length) {
    int given = 0;
    while (given < length && hasMore()) {
      int size = Math.min(length - given, end - position);
      System.arraycopy(line, position, into, offset + given, size);
      position += size;
      given += size;
    }
    return given == 0 && length > 0 ? -1 : given;
  }

  private boolean hasMore() {
    if (position == end && nextRow < batch.rows().size()) {
      position = 0;
      end = 0;
      encode(nextRow++);
    }
    return position < end;
  }

  private void encode(int index) {
    Row row = batch.rows().get(index);
    for (int i = 0; i < bit.length; i++) {
      if (i < row.fields().size() && !row.isNull(i) && !hexadecimal[i]) {
        if (bit[i]) {
          reserve(1);
          line[end++] = (byte) (row.bytes()[row.start(i)] == 't' ? '1' : '0');
        } else {
          escape(row.bytes(), row.start(i), row.length(i));
        }
      } else {
        encode(i, batch.value(index, i));
      }
      line[end++] = (byte) (i == bit.length - 1 ? '\n' : '\t');
    }
  }

  private void encode(int column, @Nullable String value) {
    if (value == null) {
      reserve(1);
      line[end++] = '\\';
      line[end++] = 'N';
    } else {
      byte[] text = (hexadecimal[column] ? SqlTypes.hex(value) : value).getBytes(UTF_8);
      escape(text, 0, text.length);
    }
  }

  private void escape(byte[] text, int start, int length) {
    reserve(length);
    byte[] into = line;
    int at = end;
    for (int i = start; i < start + length; i++) {
      byte escape = ESCAPES[text[i] & 0xFF];
      if (escape == 0) {
        into[at++] = text[i];
      } else {
        into[at++] = '\\';
        into[at++] = escape;
      }
    }
    end = at;
  }

  /** Makes room for so many bytes, each escaped, and what ends their field. */
  private void reserve(int length) {
    int needed = end + 2 * length + 1;
    if (needed > line.length) {
      line = Arrays.copyOf(line, needed + needed / 4);
    }
  }
}
