package dev.converge.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetEncoder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Collects one row's values after another. One thread owns it. */
public final class RowBuilder {
  private byte[] bytes = new byte[256];
  private int[] ends = new int[16];
  private int length;
  private int count;
  private @Nullable CharsetEncoder encoder;

  public void addNull() {
    end(~length);
  }

  public void add(@Nullable String value) {
    addUtf8(value == null ? null : value.getBytes(UTF_8));
  }

  /** Adds the value at that index of another row, or NULL for -1. */
  public void add(Row row, int index) {
    if (index < 0 || row.isNull(index)) {
      addNull();
    } else {
      addUtf8(row.bytes(), row.start(index), row.length(index));
    }
  }

  /**
   * Adds a parser's characters without making a string of them.
   *
   * @return false if they hold half a surrogate pair, which UTF-8 cannot keep
   */
  public boolean add(char[] text, int offset, int size) {
    reserve(size);
    byte[] into = bytes;
    int at = length;
    int ascii = 0;
    for (; ascii < size && text[offset + ascii] < 0x80; ascii++) {
      into[at + ascii] = (byte) text[offset + ascii];
    }
    length += ascii;
    if (ascii == size) {
      end(length);
      return true;
    }
    reserve(3 * (size - ascii));
    if (encoder == null) {
      encoder = UTF_8.newEncoder();
    }
    ByteBuffer encoded = ByteBuffer.wrap(bytes, length, bytes.length - length);
    boolean sound =
        encoder
            .reset()
            .encode(CharBuffer.wrap(text, offset + ascii, size - ascii), encoded, true)
            .isUnderflow();
    length = encoded.position();
    end(length);
    return sound;
  }

  public void addUtf8(byte @Nullable [] value) {
    if (value == null) {
      addNull();
    } else {
      addUtf8(value, 0, value.length);
    }
  }

  public void addUtf8(byte[] value, int offset, int size) {
    reserve(size);
    System.arraycopy(value, offset, bytes, length, size);
    length += size;
    end(length);
  }

  /** Makes a row of the values added so far, one for each field, and starts the next. */
  public Row build(Fields fields) {
    if (fields.size() != count) {
      throw new IllegalStateException(count + " values for " + fields.size() + " fields");
    }
    Row row = new Row(fields, Arrays.copyOf(bytes, length), Arrays.copyOf(ends, count));
    clear();
    return row;
  }

  public void clear() {
    length = 0;
    count = 0;
  }

  private void reserve(int size) {
    if (length + size > bytes.length) {
      bytes = Arrays.copyOf(bytes, Math.max(length + size, length + length / 2));
    }
  }

  private void end(int end) {
    if (count == ends.length) {
      ends = Arrays.copyOf(ends, count * 2);
    }
    ends[count++] = end;
  }
}
