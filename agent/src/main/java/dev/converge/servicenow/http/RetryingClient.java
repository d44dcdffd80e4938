package dev.converge.servicenow.http;

import dev.converge.servicenow.InstanceSettings;
import dev.converge.status.OutageException;
import dev.converge.status.Threads;
import io.github.resilience4j.core.IntervalFunction;
import io.github.resilience4j.ratelimiter.RateLimiter;
import io.github.resilience4j.ratelimiter.RateLimiterConfig;
import io.github.resilience4j.retry.Retry;
import io.github.resilience4j.retry.RetryConfig;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * Sends rate-limited requests to one instance, and retries transient failures. It returns only a
 * success, or a refusal of that particular request. Any thread may call it.
 */
public final class RetryingClient {
  private static final int ATTEMPTS = 4;
  private static final Duration MAX_WAIT = Duration.ofSeconds(30);
  // Wrong passwords in quick succession lock the account.
  private static final Duration AFTER_BAD_LOGIN = Duration.ofMinutes(1);

  /** No thread sends a request until this time. */
  private record Pause(Instant until, OutageException cause) {
    Duration left(Clock clock) {
      return Duration.between(clock.instant(), until);
    }
  }

  private final HttpTransport transport;
  private final RequestAuthenticator authenticator;
  private final Semaphore connections;
  private final RateLimiter rateLimiter;
  private final Retry retry;
  private final Retry insertRetry;
  private final Clock clock;
  private volatile @Nullable Pause pause;

  public RetryingClient(InstanceSettings settings, Clock clock) {
    this.clock = clock;
    transport = new HttpTransport(settings.address(), settings.proxy());
    authenticator = new RequestAuthenticator(settings.credentials(), transport);
    connections = new Semaphore(settings.connections(), true);
    rateLimiter =
        RateLimiter.of(
            transport.host(),
            RateLimiterConfig.custom()
                .limitForPeriod(settings.requestsPerSecond())
                .limitRefreshPeriod(Duration.ofSeconds(1))
                .timeoutDuration(Duration.ofHours(1))
                .build());
    retry =
        Retry.of(
            transport.host(),
            RetryConfig.custom()
                .maxAttempts(ATTEMPTS)
                .intervalFunction(IntervalFunction.ofExponentialRandomBackoff(100, 3))
                .retryOnException(fault -> fault instanceof OutageException && !isPausedLong())
                .build());
    // An insert whose response was lost may have happened, so only a throttled one is retried.
    insertRetry =
        Retry.of(
            transport.host(),
            RetryConfig.from(retry.getRetryConfig())
                .retryOnException(
                    fault -> fault.getCause() instanceof ThrottledException && !isPausedLong())
                .build());
  }

  public String description() {
    return transport.host() + " as " + authenticator.method();
  }

  public ApiResponse get(String pathAndQuery) {
    return sendWithRetry(transport.request(pathAndQuery));
  }

  public ApiResponse write(String method, String pathAndQuery, String json) {
    HttpRequest.Builder request =
        transport
            .request(pathAndQuery)
            .header("Content-Type", "application/json")
            .method(method, BodyPublishers.ofString(json));
    if (!method.equals("POST")) {
      return sendWithRetry(request);
    }
    return insertRetry.executeSupplier(() -> attempt(request));
  }

  /** Closes its connections. A later request opens another. */
  public void close() {
    transport.close();
  }

  private ApiResponse sendWithRetry(HttpRequest.Builder request) {
    return retry.executeSupplier(() -> attempt(request));
  }

  private ApiResponse attempt(HttpRequest.Builder request) {
    try {
      connections.acquire();
    } catch (InterruptedException e) {
      throw Threads.cancelled();
    }
    ApiResponse response;
    try {
      awaitRateLimit();
      response = throwIfUnavailable(authenticator.send(request));
    } finally {
      connections.release();
    }
    // A broken body fails the request. It is checked only now, as others wait for the connection.
    response.content();
    return response;
  }

  private void awaitRateLimit() {
    Pause current = pause;
    if (current != null) {
      Duration left = current.left(clock);
      if (left.compareTo(MAX_WAIT) > 0) {
        throw current.cause();
      }
      Threads.sleep(left.isNegative() ? Duration.ZERO : left);
    }
    if (!rateLimiter.acquirePermission()) {
      throw Threads.cancelled();
    }
  }

  private boolean isPausedLong() {
    Pause current = pause;
    return current != null && current.left(clock).compareTo(MAX_WAIT) > 0;
  }

  private ApiResponse throwIfUnavailable(ApiResponse response) {
    int status = response.status();
    if (status == 429) {
      throw pauseFor(
          Duration.ofSeconds(response.number("Retry-After").orElse(0L)),
          new OutageException(
              transport.host() + " limits this account's requests (HTTP 429)",
              "lower requests_per_second, or raise the instance's rate limit rule",
              new ThrottledException()));
    }
    if (status == 401) {
      throw pauseFor(
          AFTER_BAD_LOGIN,
          outage("does not accept " + authenticator.method(), authenticator.hint()));
    }
    if (status == 407) {
      throw pauseFor(
          AFTER_BAD_LOGIN,
          outage(
              "is behind a proxy that wants other credentials (HTTP 407)",
              "check proxy_user and proxy_password, and that the proxy takes basic authentication"));
    }
    if (status / 100 == 3 || (response.isWebPage() && status != 414 && status < 500)) {
      throw outage(
          "answers with a web page (HTTP " + status + "), not from its API",
          "wake the instance if it hibernates, and check the address and the proxy");
    }
    if (status == 408 || status == 504 || (status == 500 && isCancelled(response))) {
      throw new TruncatedResponseException("the instance cancelled it");
    }
    if (status == 202) {
      throw outage(
          "has queued a request, and not finished it (HTTP 202)", "check the instance's load");
    }
    if (status >= 500) {
      throw outage("answers " + response.summary(), "check the instance's health");
    }
    return response;
  }

  private static boolean isCancelled(ApiResponse response) {
    return (response.summary() + response.detail()).contains("cancelled");
  }

  private OutageException pauseFor(Duration length, OutageException cause) {
    if (!length.isZero()) {
      pause = new Pause(clock.instant().plus(length), cause);
    }
    return cause;
  }

  private OutageException outage(String cause, String hint) {
    return new OutageException(transport.host() + " " + cause, hint, null);
  }

  /** The cause of an outage in which the instance rejected the request without running it. */
  private static final class ThrottledException extends RuntimeException {
    private static final long serialVersionUID = 1;
  }
}
