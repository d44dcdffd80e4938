package dev.converge.cli;

import dev.converge.config.Settings;
import dev.converge.daemon.Checks;
import dev.converge.daemon.UsageException;
import dev.converge.message.Decoder;
import dev.converge.message.Definition;
import dev.converge.message.Envelope;
import dev.converge.message.Json;
import dev.converge.message.Records;
import dev.converge.record.InvalidRecordException;
import dev.converge.record.Limits;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    description = "Check the settings, and then each connection and grant.",
    footer = {
      "%nExamples:",
      "  agent validate --self-test",
      "  agent validate --message incident.json"
    })
final class ValidateCommand implements Callable<Integer> {
  @Mixin Conf conf = new Conf();
  @Mixin Results results = new Results();

  @Option(
      names = "--self-test",
      description = "Also try every type and operation in a scratch table of each target.")
  boolean selfTest;

  @Option(
      names = "--message",
      paramLabel = "FILE",
      description =
          "Check only this message. It is read under the key of --conf, if that is given.")
  @Nullable Path message;

  private final List<Checks.Result> found = new ArrayList<>();

  @Override
  public Integer call() {
    if (message == null) {
      Settings settings = conf.read();
      show(new Checks.Result("agent", "settings", Checks.Level.OK, conf.directory().toString()));
      Checks checks = new Checks(settings, this::show);
      checks.connections();
      if (selfTest) {
        checks.selfTest();
      }
    } else {
      checkMessage(message);
    }
    if (results.json) {
      results.out().println(Json.write(found));
    }
    boolean failed = found.stream().anyMatch(result -> result.level() == Checks.Level.FAILED);
    if (!failed) {
      return Exit.EQUAL;
    }
    return message == null ? Exit.UNFINISHED : Exit.DIFFERENT;
  }

  private void checkMessage(Path file) {
    String key =
        conf.given == null
            ? null
            : conf.read().subscribe().stream()
                .flatMap(task -> Stream.ofNullable(task.settings().connection().key()))
                .findFirst()
                .orElse(null);
    BiConsumer<Checks.Level, String> tell =
        (level, detail) -> show(new Checks.Result(file.toString(), "message", level, detail));
    try (InputStream bytes = Files.newInputStream(file)) {
      Envelope envelope = new Decoder(key).decode(bytes.readNBytes(Limits.MESSAGE_BYTES + 1));
      if (envelope.body() instanceof Records records) {
        tell.accept(Checks.Level.OK, records.rows().size() + " records of " + envelope.table());
        records.unreadable().forEach(record -> tell.accept(Checks.Level.FAILED, record.reason()));
      } else {
        if (envelope.body() instanceof Definition definition) {
          definition.schemaOf(envelope.table());
        }
        tell.accept(Checks.Level.OK, envelope.name());
      }
    } catch (InvalidRecordException e) {
      tell.accept(Checks.Level.FAILED, e.reason());
    } catch (IOException e) {
      throw new UsageException("cannot read " + file + ": " + e);
    }
  }

  private void show(Checks.Result result) {
    found.add(result);
    if (!results.json) {
      results.say(
          "%-7s %s, %s: %s"
              .formatted(result.level(), result.task(), result.subject(), result.detail()));
    }
  }
}
