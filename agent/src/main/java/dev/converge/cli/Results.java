package dev.converge.cli;

import dev.converge.daemon.Agent;
import dev.converge.daemon.Errand;
import dev.converge.ledger.Execution;
import dev.converge.report.Reports;
import dev.converge.status.Event;
import java.io.PrintWriter;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** Prints what a command's work came to, and gives the exit code for it. */
final class Results {
  @Option(names = "--json", description = "Print the executions as a JSON array.")
  boolean json;

  @Spec(Spec.Target.MIXEE)
  @SuppressWarnings("NullAway.Init")
  CommandSpec command;

  PrintWriter out() {
    return command.commandLine().getOut();
  }

  /** A sentence about the work, which stays out of the way of JSON. */
  void say(String sentence) {
    PrintWriter to = json ? command.commandLine().getErr() : out();
    to.println(Event.printable(sentence));
    to.flush();
  }

  int ofJobs(Agent agent, List<Errand.Outcome> outcomes) {
    int code = of(agent, outcomes.stream().flatMap(each -> each.executions().stream()).toList());
    for (Errand.Outcome outcome : outcomes) {
      Optional.ofNullable(outcome.job().cause())
          .ifPresent(
              cause -> command.commandLine().getErr().println("Error: " + Event.printable(cause)));
      code = Math.max(code, Exit.of(outcome.job()));
    }
    return code;
  }

  int of(Agent agent, List<Execution> executions) {
    Reports reports = new Reports(agent.ledger());
    if (json) {
      reports.json(executions, true, out());
    } else {
      for (Execution execution : executions) {
        reports.text(execution, out());
        out().println();
      }
      if (executions.size() > 1) {
        reports.table(executions, out());
      }
    }
    out().flush();
    return executions.stream().mapToInt(Exit::of).max().orElse(Exit.EQUAL);
  }
}
