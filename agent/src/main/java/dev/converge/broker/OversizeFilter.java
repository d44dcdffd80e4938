package dev.converge.broker;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.impl.Frame;
import com.rabbitmq.client.impl.SocketFrameHandler;
import dev.converge.message.Decoder;
import dev.converge.record.Limits;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * Streams a message that is past the size limit into a file, and passes on a note in its place,
 * which is parked. The client would assemble it in the heap, twice over. The reading thread owns
 * it.
 */
final class OversizeFilter extends SocketFrameHandler {
  /** Where a content header has its body's size. */
  private static final int SIZE_OFFSET = 4;

  private final Path directory;
  private @Nullable Frame note;

  OversizeFilter(Socket socket, Path directory) throws IOException {
    super(socket);
    this.directory = directory;
  }

  @Override
  public @Nullable Frame readFrame() throws IOException {
    Frame frame = note == null ? super.readFrame() : note;
    note = null;
    if (frame == null || frame.getType() != AMQP.FRAME_HEADER) {
      return frame;
    }
    ByteBuffer header = ByteBuffer.wrap(frame.getPayload());
    long size = header.getLong(SIZE_OFFSET);
    if (size <= Limits.MESSAGE_BYTES) {
      return frame;
    }
    byte[] body = Decoder.noteOfOversize(size, keep(size));
    note = new Frame(AMQP.FRAME_BODY, frame.getChannel(), body);
    return new Frame(
        AMQP.FRAME_HEADER, frame.getChannel(), header.putLong(SIZE_OFFSET, body.length).array());
  }

  /** Returns once the body is on disk, under a name that a second delivery of it gets too. */
  private String keep(long size) throws IOException {
    Path partial = Files.createTempFile(Files.createDirectories(directory), "partial", null);
    try {
      CRC32 sum = new CRC32();
      try (FileChannel file = FileChannel.open(partial, StandardOpenOption.WRITE)) {
        while (file.position() < size) {
          byte[] piece = nextPiece();
          sum.update(piece);
          for (ByteBuffer rest = ByteBuffer.wrap(piece); rest.hasRemaining(); ) {
            file.write(rest);
          }
        }
        file.force(true);
      }
      String name = "%d-%08x.json".formatted(size, sum.getValue());
      Files.move(partial, directory.resolve(name), StandardCopyOption.ATOMIC_MOVE);
      return name;
    } finally {
      Files.deleteIfExists(partial);
    }
  }

  /** RabbitMQ sends a body's frames together, with at most heartbeats between them. */
  private byte[] nextPiece() throws IOException {
    for (int silences = 0; silences < 20; silences++) {
      Frame frame = super.readFrame();
      if (frame != null && frame.getType() == AMQP.FRAME_BODY) {
        return frame.getPayload();
      }
      if (frame != null && frame.getType() != AMQP.FRAME_HEARTBEAT) {
        break;
      }
    }
    throw new IOException("a large message was cut short");
  }
}
