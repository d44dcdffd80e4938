package dev.converge.servicenow.http;

import dev.converge.connector.LoopbackHosts;
import dev.converge.servicenow.InstanceSettings;
import dev.converge.status.OutageException;
import dev.converge.status.Threads;
import dev.converge.table.RefusedException;
import java.net.InetSocketAddress;
import java.net.ProxySelector;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Base64;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * Single HTTP exchanges with one instance, bounded in time and size. It follows no redirect, so
 * credentials go to no other address.
 */
final class HttpTransport {
  // The instance itself gives up after 60 seconds.
  private static final Duration DEADLINE = Duration.ofSeconds(90);

  private final URI address;
  private final @Nullable String proxyAccount;
  private final StoppableHttpClient http;

  static {
    // Otherwise Java keeps a proxy's password out of the request that opens an HTTPS tunnel. It
    // reads this once, when its HTTP client is first used.
    System.getProperties().putIfAbsent("jdk.http.auth.tunneling.disabledSchemes", "");
    // A page has megabytes, and holds its connection until the last of them is read.
    System.getProperties().putIfAbsent("jdk.httpclient.bufsize", Integer.toString(128 << 10));
  }

  HttpTransport(URI address, InstanceSettings.@Nullable HttpProxy proxy) {
    this.address = checked(address);
    this.proxyAccount = proxy == null ? null : proxy.account();
    HttpClient.Builder builder =
        HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .connectTimeout(Duration.ofSeconds(10));
    if (proxy != null) {
      builder.proxy(ProxySelector.of(new InetSocketAddress(proxy.host(), proxy.port())));
    }
    http = new StoppableHttpClient(builder);
  }

  /** The value of a header for basic authentication as {@code user:password}. */
  static String basic(String account) {
    return "Basic " + Base64.getEncoder().encodeToString(account.getBytes(StandardCharsets.UTF_8));
  }

  private static URI checked(URI address) {
    String host = address.getHost();
    if (host == null || address.getUserInfo() != null) {
      throw new RefusedException("write the instance's address as https://host, with no account");
    }
    boolean local = "http".equals(address.getScheme()) && LoopbackHosts.contains(host);
    if (!local && !"https".equals(address.getScheme())) {
      throw new RefusedException(
          "the address of " + host + " must begin with https://; plain HTTP is for loopback only");
    }
    return address;
  }

  String host() {
    return address.getAuthority();
  }

  HttpRequest.Builder request(String pathAndQuery) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(address.resolve(pathAndQuery))
            .header("Accept", "application/json")
            .header("Accept-Encoding", "gzip");
    // Not by an Authenticator, with which the client would drop the instance's own credentials.
    return proxyAccount == null
        ? request
        : request.header("Proxy-Authorization", basic(proxyAccount));
  }

  ApiResponse send(HttpRequest request) {
    ResponseBody body = new ResponseBody();
    Future<HttpResponse<Void>> exchange =
        http.get()
            .sendAsync(
                request, BodyHandlers.ofByteArrayConsumer(part -> part.ifPresent(body::add)));
    try {
      HttpResponse<Void> response = exchange.get(DEADLINE.toSeconds(), TimeUnit.SECONDS);
      return new ApiResponse(response.statusCode(), response.headers(), body);
    } catch (ExecutionException e) {
      throw body.isEmpty() ? unreachable(e) : ResponseBody.brokenOff();
    } catch (TimeoutException e) {
      throw new TruncatedResponseException("no answer within " + DEADLINE.toSeconds() + " seconds");
    } catch (InterruptedException e) {
      throw Threads.cancelled();
    } finally {
      exchange.cancel(true);
    }
  }

  void close() {
    http.stop();
  }

  private OutageException unreachable(ExecutionException fault) {
    return new OutageException(
        "cannot reach " + host() + ": " + fault.getMessage(),
        fault.getCause() instanceof SSLException
            ? "the certificate must name this host, and its issuer be in Java's trust store"
            : "check the address, the proxy and the network",
        fault.getCause());
  }
}
