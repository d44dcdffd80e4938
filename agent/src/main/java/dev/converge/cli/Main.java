package dev.converge.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.converge.binding.SettingsException;
import dev.converge.config.LoggingConfigurator;
import dev.converge.control.UsageException;
import dev.converge.report.ErrorReport;
import dev.converge.status.LogEvent;
import dev.converge.status.OutageException;
import dev.converge.table.RefusedException;
import java.io.PrintWriter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IParameterExceptionHandler;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The entry point. Results go to standard output, and all else to standard error. */
@Command(
    name = "agent",
    description = "Keeps a SQL database equal to a source of records, and proves it.",
    synopsisSubcommandLabel = "COMMAND",
    exitCodeListHeading = "%nExit codes:%n",
    exitCodeList = {
      "0:done and equal",
      "1:differences remain, or records were parked",
      "2:bad usage or settings",
      "3:could not finish"
    })
public final class Main {
  private static final String VERBOSE = "--verbose";
  private static final Map<String, Supplier<Object>> COMMANDS = commands();

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  @Option(
      names = VERBOSE,
      scope = ScopeType.INHERIT,
      description = "Log each step on standard error, as the daemon does.")
  boolean verbose;

  private static Map<String, Supplier<Object>> commands() {
    Map<String, Supplier<Object>> commands = new LinkedHashMap<>();
    commands.put("demo", DemoCommand::new);
    commands.put("run", RunCommand::new);
    commands.put("validate", ValidateCommand::new);
    commands.put("share", ShareCommand::new);
    commands.put("audit", AuditCommand::new);
    commands.put("compare", CompareCommand::new);
    commands.put("executions", ExecutionsCommand::new);
    commands.put("status", StatusCommand::new);
    commands.put("parked", ParkedCommand::new);
    commands.put("approve", ApproveCommand::new);
    commands.put("undelete", UndeleteCommand::new);
    commands.put("drop-slot", DropSlotCommand::new);
    commands.put("attachment", AttachmentCommand::new);
    return commands;
  }

  public static void main(String[] arguments) {
    if (arguments.length > 0
        && !arguments[0].equals("run")
        && !List.of(arguments).contains(VERBOSE)) {
      LoggingConfigurator.logOnlyFaults();
    }
    if (arguments.length > 0 && !arguments[0].equals("run") && COMMANDS.containsKey(arguments[0])) {
      Preloader.start();
    }
    PrintWriter out = new PrintWriter(System.out, false, UTF_8);
    int code = execute(arguments, out, new PrintWriter(System.err, true, UTF_8));
    out.flush();
    System.exit(code);
  }

  static int execute(String[] arguments, PrintWriter out, PrintWriter err) {
    CommandLine line = new CommandLine(new Main());
    // Reflecting over every command would slow the start of each.
    boolean chosen = arguments.length > 0 && COMMANDS.containsKey(arguments[0]);
    COMMANDS.forEach(
        (name, command) -> {
          if (!chosen || name.equals(arguments[0])) {
            line.addSubcommand(name, command.get());
          }
        });
    // Read here, as the fault may be that the arguments cannot be parsed.
    boolean json = List.of(arguments).contains("--json");
    ToIntFunction<ErrorReport> fail =
        error -> {
          if (json) {
            error.write(null, out);
          }
          return error.exitCode();
        };
    IParameterExceptionHandler showUsage = line.getParameterExceptionHandler();
    line.setOut(out)
        .setErr(err)
        .setExpandAtFiles(false)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setParameterExceptionHandler(
            (fault, given) ->
                fail.applyAsInt(
                    new ErrorReport(
                        String.valueOf(fault.getMessage()),
                        null,
                        showUsage.handleParseException(fault, given))))
        .setExecutionExceptionHandler(
            (fault, command, parsed) -> fail.applyAsInt(explain(fault, err)));
    try {
      return line.execute(arguments);
    } catch (Error fault) {
      // The JVM's own exit code, 1, would mean that rows differ.
      return fail.applyAsInt(explain(fault, err));
    }
  }

  private static ErrorReport explain(Throwable fault, PrintWriter err) {
    if (fault instanceof OutageException outage) {
      err.println("Error: " + LogEvent.printable(outage.explanation()));
      return new ErrorReport(outage.reason(), outage.hint(), ExitCode.UNFINISHED);
    } else if (fault instanceof SettingsException settings) {
      settings.errors().forEach(error -> err.println("Error: " + error));
      return new ErrorReport(String.join("\n", settings.errors()), null, ExitCode.USAGE);
    } else if (fault instanceof UsageException || fault instanceof RefusedException) {
      String message = String.valueOf(fault.getMessage());
      err.println("Error: " + LogEvent.printable(message));
      return new ErrorReport(
          message, null, fault instanceof UsageException ? ExitCode.USAGE : ExitCode.UNFINISHED);
    }
    fault.printStackTrace(err);
    return new ErrorReport(
        "unexpected " + fault.getClass().getName(), "see standard error", ExitCode.UNFINISHED);
  }
}
