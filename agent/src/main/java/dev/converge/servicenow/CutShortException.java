package dev.converge.servicenow;

import dev.converge.status.OutageException;

/** A request was cancelled, or its answer broke off. Asking for less may help. */
final class CutShortException extends RuntimeException {
  private static final long serialVersionUID = 1;

  CutShortException(String cause) {
    super(cause, null, false, false);
  }

  OutageException asOutage(String table) {
    return new OutageException(
        "the instance does not finish a request for " + table + ": " + getMessage(),
        "check the instance's load, and that the condition's and the polled columns are indexed",
        this);
  }
}
