package dev.converge.ledger;

import dev.converge.message.Request;

/**
 * A request that an execution has yet to ask, or to have answered.
 *
 * @param round the round that its answer makes
 * @param nominated whether a delete query or a poll named its keys
 * @param request what to ask; it gets its id and scope when it is sent
 */
public record Question(Stage stage, int round, boolean nominated, Request request) {
  /** What answering it does, which decides when it may be asked. */
  public enum Stage {
    LOOK,
    REPAIR,
    DELETE
  }
}
