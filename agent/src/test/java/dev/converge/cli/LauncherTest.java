package dev.converge.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.converge.testkit.AgentProcess;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LauncherTest {
  /** Java 17 never compiles a method that was waiting for its compiler when it was archived. */
  @Test
  void theJvmThatWritesTheClassArchiveCompilesNothing(@TempDir Path home) throws Exception {
    // With nothing in lib, each JVM ends as soon as it has started.
    Files.createDirectory(home.resolve("lib"));
    Path script = Files.createDirectory(home.resolve("bin")).resolve("agent");
    Files.copy(AgentProcess.checkout().resolve("bin/agent"), script);
    ProcessBuilder launcher =
        new ProcessBuilder("sh", script.toString())
            .directory(home.toFile())
            .redirectErrorStream(true)
            .redirectOutput(Redirect.DISCARD);
    launcher.environment().put("JAVA_HOME", System.getProperty("java.home"));
    // The second JVM renames the log of the first to jvm.log.0.
    launcher
        .environment()
        .put("JAVA_TOOL_OPTIONS", "-Xlog:jit+compilation=debug,class+load:file=jvm.log");

    launcher.start().waitFor();

    assertThat(home.resolve("classes.jsa")).exists();
    assertThat(Files.readAllLines(home.resolve("jvm.log.0")))
        .anyMatch(line -> line.contains("[class,load"))
        .noneMatch(line -> line.contains("[jit,compilation"));
  }
}
