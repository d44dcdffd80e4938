package dev.converge.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintWriter;

/** Where an export goes: one place, that takes either text or bytes. */
public record Output(PrintWriter text, OutputStream bytes) {
  public static Output to(OutputStream bytes) {
    return new Output(new PrintWriter(bytes, false, UTF_8), bytes);
  }

  void finish() throws IOException {
    if (text.checkError()) {
      throw new IOException("the output took only a part");
    }
  }
}
