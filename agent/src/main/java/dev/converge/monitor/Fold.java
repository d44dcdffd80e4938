package dev.converge.monitor;

import static java.util.Objects.requireNonNullElse;

import dev.converge.ledger.Books;
import dev.converge.ledger.Counts;
import dev.converge.ledger.Execution.State;
import dev.converge.ledger.Question;
import dev.converge.ledger.Question.Stage;
import dev.converge.message.Ack;
import dev.converge.message.Depth;
import dev.converge.message.Envelope;
import dev.converge.message.Inquiry;
import dev.converge.message.Plan;
import dev.converge.message.Probed;
import dev.converge.message.Reference;
import dev.converge.message.Remarks;
import dev.converge.message.Request;
import dev.converge.message.Scope;
import dev.converge.record.Chunks;
import dev.converge.record.Key;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Folds one ack into its execution, inside the transaction that marks the ack folded. */
final class Fold {
  private static final int BLOCKS_PER_REQUEST = 512;

  private final Books books;
  private final Draft execution;
  private final Agenda agenda;
  private final int maxRounds;

  Fold(Books books, Draft execution, Agenda agenda, int maxRounds) {
    this.books = books;
    this.execution = execution;
    this.agenda = agenda;
    this.maxRounds = maxRounds;
  }

  void apply(Envelope envelope, Ack ack, Instant now) {
    if (ack.signal() != null) {
      signal(ack.signal(), now);
    } else if (!execution.state().isUnderWay()) {
      return;
    } else if (!envelope.table().equals(execution.table())) {
      execution.stop(State.FAILED, "its id was also used for table " + envelope.table(), now);
    } else {
      answer(envelope, ack, now);
    }
  }

  private void signal(Ack.Signal signal, Instant now) {
    Progress progress = execution.progress();
    boolean held = execution.state() == State.HELD;
    if (signal == Ack.Signal.APPROVE && held && progress.hold != null) {
      progress.approved.add(progress.hold);
      execution.resume();
    } else if (signal == Ack.Signal.CANCEL && (held || execution.state().isUnderWay())) {
      execution.stop(State.FAILED, "cancelled", now);
    }
    execution.heard(now);
  }

  private void answer(Envelope envelope, Ack ack, Instant now) {
    execution.heard(now);
    Reference reference = ack.reference();
    Question question = null;
    if (reference.request() != null) {
      question = agenda.close(reference.request()).orElse(null);
      if (question == null) {
        return;
      }
    } else if (!execution
        .progress()
        .addPart(requireNonNullElse(reference.part(), 1), reference.endsFirstPass())) {
      return;
    }
    execution.answered(envelope.type(), question == null ? 1 : question.round());
    if (ack.error() != null) {
      execution.stop(State.FAILED, ack.error(), now);
      return;
    }
    String doubt = ack.remarks().doubt();
    if (doubt != null && execution.progress().doubt == null) {
      execution.progress().doubt = doubt;
      execution.note("the source may have rows that it does not show: " + doubt);
    }
    if (ack.probed() == null) {
      keys(question, ack);
    } else {
      probed(ack.probed(), ack.remarks());
    }
  }

  private void keys(@Nullable Question question, Ack ack) {
    if (question == null) {
      execution.count(Counts.compared(ack.findings().checked()));
    }
    doubtTarget(ack.findings().targetDoubt());
    KeyFold fold = new KeyFold(execution, question, ack, maxRounds);
    KeyFold.Result result = fold.apply(books.discrepancies().of(execution.id(), fold.keys()));
    books.discrepancies().save(execution.id(), result.rows());
    books.discrepancies().forget(execution.id(), result.forgotten());
    result.questions().forEach(agenda::add);
    List<Key> deferred = ack.remarks().deferred();
    if (question != null && !deferred.isEmpty()) {
      int fitted = Math.max(1, question.request().keys().size() - deferred.size());
      agenda.add(question, deferred, fitted);
    }
  }

  private void probed(Probed probed, Remarks source) {
    Progress progress = execution.progress();
    if (probed instanceof Probed.Prepared prepared) {
      prepared(prepared);
    } else if (probed instanceof Probed.Differing differing) {
      if (source.rows() != null) {
        execution.count(Counts.compared(source.rows()));
        progress.sourceEmpty |= source.empty();
      }
      for (List<Long> blocks : Chunks.of(differing.blocks(), BLOCKS_PER_REQUEST)) {
        agenda.inquire(new Inquiry.Blocks(blocks));
      }
      doubtTarget(differing.doubt());
      lookUp(differing.suspects(), false);
      Request lacking =
          new Request(Reference.to(execution.id()), differing.lacking(), List.of(), null, null);
      agenda.add(new Question(Stage.LOOK, 1, false, lacking));
    } else if (probed instanceof Probed.Matched matched) {
      doubtTarget(matched.doubt());
      // A row that left its condition is deleted only under the table's own rule for that.
      lookUp(matched.keys(), !execution.has(Scope.Option.REFRESH_ONLY));
    } else if (probed instanceof Probed.Counted counted) {
      counted(counted.rows(), source);
    } else if (probed instanceof Probed.Undeleted undeleted) {
      execution.count(Counts.compared(undeleted.rows()));
      progress.faults.addAll(undeleted.failures());
    }
  }

  /** What the target hides may be wrong, so the execution goes on but cannot converge. */
  private void doubtTarget(@Nullable String doubt) {
    String fault = "the target may have rows that it does not show: " + doubt;
    if (doubt != null && !execution.progress().faults.contains(fault)) {
      execution.progress().faults.add(fault);
    }
  }

  private void prepared(Probed.Prepared prepared) {
    execution.progress().scope = prepared.scope();
    if (execution.kind() == Plan.Kind.COMPARE) {
      execution.progress().faults.addAll(prepared.lacks());
    }
    prepared.warnings().forEach(execution::note);
    agenda.inquire(
        prepared.scope().depth() == Depth.COUNT
            ? new Inquiry.Measure(true)
            : new Inquiry.Blocks(List.of(Inquiry.WHOLE_TABLE)));
  }

  private void counted(long targetRows, Remarks source) {
    Progress progress = execution.progress();
    progress.measured = true;
    progress.targetRows = targetRows;
    progress.sourceEmpty |= source.empty();
    if (source.rows() != null) {
      long surplus = targetRows - source.rows();
      execution.count(
          new Counts(
              source.rows(),
              Math.max(0, -surplus),
              0,
              Math.max(0, surplus),
              0,
              0,
              Math.abs(surplus)));
    }
  }

  private void lookUp(List<Key> suspects, boolean nominated) {
    Inquiry inquiry = new Inquiry.LookUp(suspects, Inquiry.Delete.NEVER);
    agenda.add(
        new Question(
            Stage.LOOK, 1, nominated, Request.inquiring(Reference.to(execution.id()), inquiry)));
  }
}
