package dev.converge.testkit;

import java.io.File;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An archive of the classes that the demo loads, which shortens the start of each agent process, as
 * that of {@code bin/agent} does. The JVMs of one build share it.
 *
 * @param classPath this JVM's, with jars in place of directories, which no archive can cover
 */
record ClassArchive(String classPath, Path file) {
  private static @Nullable ClassArchive made;

  static synchronized ClassArchive get() {
    if (made == null) {
      made = Unchecked.get(() -> make(AgentProcess.checkout().resolve("target/class-archive")));
    }
    return made;
  }

  private static ClassArchive make(Path directory) throws IOException {
    Files.createDirectories(directory);
    Path file = directory.resolve("classes.jsa");
    try (FileChannel channel =
            FileChannel.open(
                directory.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        FileLock lock = channel.lock()) {
      List<String> jars = new ArrayList<>();
      // Surefire ends it with a separator. An empty entry would stand for the working directory.
      for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
        if (entry.isEmpty()) {
          continue;
        }
        Path jar = Path.of(entry);
        if (Files.isDirectory(jar)) {
          jar = directory.resolve(Integer.toHexString(entry.hashCode()) + ".jar");
          if (isNewer(Path.of(entry), jar)) {
            ToolProvider.findFirst("jar")
                .orElseThrow()
                .run(System.out, System.err, "c0f", jar.toString(), "-C", entry, ".");
          }
        }
        jars.add(jar.toString());
      }
      ClassArchive archive = new ClassArchive(String.join(File.pathSeparator, jars), file);
      if (jars.stream().anyMatch(jar -> isNewer(Path.of(jar), file))) {
        Files.deleteIfExists(file);
        ProcessBuilder demo = archive.java("ArchiveClassesAtExit", "-Xint");
        demo.command().add("demo");
        Programs.run(demo);
      }
      return archive;
    }
  }

  /** The agent's command, with the archive as the value of one of the JVM's options. */
  ProcessBuilder java(String option, String javaOptions) {
    ProcessBuilder launcher = AgentProcess.java(classPath, javaOptions);
    launcher.command().add(1, "-XX:" + option + "=" + file);
    return launcher;
  }

  private static boolean isNewer(Path tree, Path than) {
    return Unchecked.get(
        () -> {
          try (Stream<Path> files = Files.walk(tree)) {
            return files.anyMatch(
                each -> each.toFile().lastModified() > than.toFile().lastModified());
          }
        });
  }
}
