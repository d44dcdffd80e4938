package dev.converge.message;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import org.jspecify.annotations.Nullable;

/**
 * The answer to one {@link Compare}, or a word from Share or a command to the monitor.
 *
 * @param error why the compare could not be done
 */
public record Ack(
    @JsonUnwrapped Reference reference,
    @JsonUnwrapped Findings findings,
    @Nullable Probed probed,
    @Nullable Remarks source,
    @Nullable Signal signal,
    @Nullable String error)
    implements Body {

  /** What an ack that answers no compare says. */
  public enum Signal {
    /** The execution begins, with the plan in the remarks. */
    ANNOUNCE,
    /** A long read is still under way. */
    WORKING,
    APPROVE,
    CANCEL
  }

  public static Ack of(Compare compare, Findings findings) {
    return new Ack(compare.reference(), findings, null, compare.source(), null, null);
  }

  public static Ack of(Compare compare, Probed probed) {
    return new Ack(compare.reference(), Findings.NONE, probed, compare.source(), null, null);
  }

  public static Ack failure(Reference reference, @Nullable Remarks source, String error) {
    return new Ack(reference, Findings.NONE, null, source, null, error);
  }

  public static Ack announcing(String execution, Plan plan) {
    return new Ack(
        Reference.to(execution), Findings.NONE, null, Remarks.opening(plan), Signal.ANNOUNCE, null);
  }

  public static Ack signal(String execution, Signal signal) {
    return new Ack(Reference.to(execution), Findings.NONE, null, null, signal, null);
  }

  public Remarks remarks() {
    return requireNonNullElse(source, Remarks.NONE);
  }

  @Override
  public String action() {
    return "ack";
  }
}
