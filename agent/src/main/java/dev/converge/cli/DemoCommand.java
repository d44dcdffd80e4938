package dev.converge.cli;

import dev.converge.demo.Demo;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(
    description = "Show the whole loop on generated incidents: share, damage, compare, converge.")
final class DemoCommand implements Callable<Integer> {
  @Spec
  @SuppressWarnings("NullAway.Init")
  CommandSpec command;

  @Override
  public Integer call() {
    try (Demo demo = new Demo(command.commandLine().getOut())) {
      return demo.run() ? Exit.EQUAL : Exit.UNFINISHED;
    }
  }
}
