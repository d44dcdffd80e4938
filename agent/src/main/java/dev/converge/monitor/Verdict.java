package dev.converge.monitor;

import static java.util.Objects.requireNonNull;

import dev.converge.ledger.Execution.State;
import dev.converge.ledger.Question.Stage;
import dev.converge.message.Inquiry;
import dev.converge.message.Plan;
import dev.converge.monitor.Progress.Hold;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Decides what an execution does next: ask, hold or end. Nothing is overwritten after a survey, and
 * nothing is ever deleted, until all the looking is done and its extent is known.
 */
final class Verdict {
  private static final int DELETES_NEVER_HELD = 100;
  private static final int PERCENT_NEVER_HELD = 10;

  private Verdict() {}

  static void reach(Draft execution, Agenda agenda, Instant now) {
    Progress progress = execution.progress();
    Plan plan = execution.plan();
    boolean surveyed = plan != null && plan.surveyed();
    if (!progress.hasEveryPart() || agenda.has(Stage.LOOK)) {
      agenda.ask(surveyed ? List.of(Stage.LOOK) : List.of(Stage.LOOK, Stage.REPAIR), now);
      return;
    }
    boolean repairs = agenda.has(Stage.REPAIR);
    boolean deletes = agenda.has(Stage.DELETE);
    String tooManyOverwrites = surveyed && repairs ? tooManyOverwrites(execution) : null;
    String tooManyDeletes = deletes ? tooManyDeletes(progress) : null;
    if (tooManyOverwrites != null) {
      hold(execution, Hold.OVERWRITES, tooManyOverwrites, now);
    } else if (deletes && !progress.measured) {
      agenda.inquire(new Inquiry.Measure(progress.doomed > DELETES_NEVER_HELD));
      agenda.ask(List.of(Stage.LOOK), now);
    } else if (deletes && tooManyDeletes == null) {
      // Deletes first, as a stray row can hold a unique value that a repair needs.
      agenda.ask(List.of(Stage.DELETE), now);
    } else if (repairs) {
      agenda.ask(List.of(Stage.REPAIR), now);
    } else if (tooManyDeletes != null) {
      hold(execution, Hold.DELETES, tooManyDeletes, now);
    } else if (!progress.faults.isEmpty()) {
      execution.stop(State.DIFFERENT, String.join("; ", progress.faults), now);
    } else {
      execution.stop(
          execution.counts().unresolved() == 0 ? State.CONVERGED : State.DIFFERENT, null, now);
    }
  }

  private static void hold(Draft execution, Hold hold, String why, Instant now) {
    execution.progress().hold = hold;
    execution.stop(State.HELD, why, now);
  }

  private static @Nullable String tooManyOverwrites(Draft execution) {
    Progress progress = execution.progress();
    int limit = requireNonNull(execution.plan()).maxDifferences();
    // Once repairs have begun, a straggler found in a later round does not stop them halfway.
    if (progress.overwrites <= limit
        || progress.approved.contains(Hold.OVERWRITES)
        || execution.counts().reshared() > 0) {
      return null;
    }
    return "%d changed rows are not simply behind, which is past max_differences of %d"
            .formatted(progress.overwrites, limit)
        + progress.blame.entrySet().stream()
            .max(Map.Entry.comparingByValue())
            .map(
                most ->
                    "; column %s differs in %d of them".formatted(most.getKey(), most.getValue()))
            .orElse("");
  }

  private static @Nullable String tooManyDeletes(Progress progress) {
    if (progress.approved.contains(Hold.DELETES)) {
      return null;
    }
    String rows = progress.doomed + " rows would be deleted";
    if (progress.sourceEmpty) {
      return rows + ", and the source looks empty";
    }
    if (progress.doubt != null && progress.doomedUnmatched) {
      return rows + " that the source may only be hiding";
    }
    if (progress.doomed > DELETES_NEVER_HELD
        && progress.doomed * 100 > progress.targetRows * PERCENT_NEVER_HELD) {
      return "%s, over %d%% of the %d in scope"
          .formatted(rows, PERCENT_NEVER_HELD, progress.targetRows);
    }
    return null;
  }
}
