package dev.converge.console;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.converge.broker.Broker;
import dev.converge.broker.ParkedQueues;
import dev.converge.ledger.Execution.State;
import dev.converge.ledger.Ledger;
import dev.converge.report.Ledgers;
import dev.converge.status.TaskStatus;
import dev.converge.testkit.AgentProcess;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConsoleTest {
  private static final String MARKUP = "<img src=x onerror=alert(1)>";

  @TempDir Path directory;
  private final TaskStatus task = new TaskStatus("warehouse");
  private final List<Console> consoles = new ArrayList<>();
  private Ledger ledger;

  @BeforeEach
  void open() {
    ledger = Ledger.inDirectory(directory);
  }

  @AfterEach
  void close() {
    consoles.forEach(Console::close);
    ledger.close();
  }

  @Test
  void pageShowsTasksExecutionsKeysAndParkedRecordsAsText() throws Exception {
    Ledgers.mixed(ledger);
    Ledgers.save(ledger, Ledgers.execution("e3", "filtered_out", State.CONVERGED, 2));
    Ledgers.lacking(ledger, 10, List.of("key " + MARKUP));
    task.addApplied("incident", 182_400);
    task.waiting(this, "wait " + MARKUP);
    try (Broker broker = ParkedQueues.broker()) {
      ParkedQueues.park(broker, "reason " + MARKUP, List.of("p1"));
      URI page = start("127.0.0.1", 0, null, broker).uri().orElseThrow();

      String escaped = "&lt;img src=x onerror=alert(1)&gt;";
      assertThat(Browser.render(page.resolve("/?state=different&id=e2#parked"), directory))
          .contains("warehouse", "182,400", "<polyline class=\"rate\"", "<polyline class=\"lag\"")
          .contains("500,000", "<span class=\"count bad\">1</span>")
          .contains("wait " + escaped, "key " + escaped, "reason " + escaped, ">p1<")
          .contains("executions.csv?state=different", "execution.pdf?id=e2")
          .doesNotContain("filtered_out", "<img src=\"x\"", "body of");
      ParkedQueues.awaitSize(broker, 1);
    }
  }

  @Test
  void exportsDownloadAndBadRequestsSayWhy() throws IOException {
    Ledgers.mixed(ledger);
    URI uri = start(null);

    assertThat(ask(uri, "GET /execution.pdf?id=e1"))
        .contains("application/pdf", "filename=\"execution-e1.pdf\"", "%PDF-");
    assertThat(ask(uri, "GET /execution.csv?id=e1")).contains("text/csv", "\"'m2\"");
    assertThat(ask(uri, "GET /execution.json?id=e1&limit=1"))
        .contains("\"truncated\": true")
        .doesNotContain("z3");
    assertThat(ask(uri, "GET /executions.json?table=incident&target_type=postgres"))
        .contains("\"e1\"");
    assertThat(ask(uri, "GET /executions.json?target_type=oracle")).doesNotContain("\"e1\"");
    assertThat(ask(uri, "GET /executions.json?state=done"))
        .startsWith("HTTP/1.1 400")
        .contains("pending_response");
    assertThat(ask(uri, "GET /executions.json?limit=-1")).startsWith("HTTP/1.1 400");
    assertThat(ask(uri, "GET /execution.json?id=none")).startsWith("HTTP/1.1 404");
    assertThat(ask(uri, "GET /../ledger/V1__ledger.sql")).startsWith("HTTP/1.1 404");
    assertThat(ask(uri, "DELETE /execution.json?id=e1")).startsWith("HTTP/1.1 405");
  }

  @Test
  void otherHostsAndOtherSitesAreRefused() throws IOException {
    URI uri = start(null);

    assertThat(ask(uri, "GET /", "Host: localhost:9000"))
        .startsWith("HTTP/1.1 200")
        .contains("default-src 'none'");
    assertThat(ask(uri, "GET /", "Host: localhost.example.invalid")).startsWith("HTTP/1.1 403");
    assertThat(ask(uri, "GET /parked.json", "Host: localhost", "Sec-Fetch-Site: cross-site"))
        .startsWith("HTTP/1.1 403");
  }

  @Test
  void tokenGuardsEveryPath() throws IOException {
    URI uri = start("sesame");
    String basic = Base64.getEncoder().encodeToString("anyone:sesame".getBytes(UTF_8));

    for (String request : List.of("GET /", "GET /health", "GET /metrics", "GET /executions.json")) {
      assertThat(ask(uri, request)).startsWith("HTTP/1.1 401");
      assertThat(ask(uri, request, "Host: localhost", "Authorization: Bearer sesam"))
          .startsWith("HTTP/1.1 401");
      assertThat(ask(uri, request, "Host: localhost", "Authorization: Basic !"))
          .startsWith("HTTP/1.1 401");
      assertThat(ask(uri, request, "Host: localhost", "Authorization: Bearer sesame"))
          .startsWith("HTTP/1.1 200");
      assertThat(ask(uri, request, "Host: localhost", "Authorization: Basic " + basic))
          .startsWith("HTTP/1.1 200");
    }
  }

  @Test
  void nothingIsServedOffLoopbackWithoutAToken() {
    assertThat(start("0.0.0.0", 0, null).uri()).isEmpty();
  }

  @Test
  void takenPortIsNoFault() {
    assertThat(start("127.0.0.1", start(null).getPort(), null).uri()).isEmpty();
  }

  @Test
  void healthFailsWhileATaskWaits() throws IOException {
    URI uri = start(null);
    assertThat(ask(uri, "GET /health")).startsWith("HTTP/1.1 200").endsWith("ok\n");
    task.waiting(this, "disk full");
    assertThat(ask(uri, "GET /health"))
        .startsWith("HTTP/1.1 503")
        .endsWith("warehouse waits: disk full\n");
  }

  @Test
  void everyMetricIsServedAndDocumented() throws IOException {
    Ledgers.save(ledger, Ledgers.execution("e0", "incident", State.CONVERGED, -5));
    Ledgers.mixed(ledger);
    task.addApplied("incident", 7);
    String manual = Files.readString(AgentProcess.checkout().resolve("docs/console.md"));
    try (Broker broker = ParkedQueues.broker()) {
      URI uri = start("127.0.0.1", 0, null, broker).uri().orElseThrow();
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> ask(uri, "GET /metrics").contains("parked_queue"));

      String scrape = ask(uri, "GET /metrics");
      assertThat(scrape)
          .contains(
              "converge_applied_records_total{task=\"warehouse\"} 7.0",
              "converge_executions{state=\"different\"} 1.0",
              "converge_table_converged{queue=\"mirror\",table=\"incident\"} 0.0",
              "converge_table_unresolved_keys{queue=\"mirror\",table=\"incident\"} 1.0");
      for (Metric metric : Metric.values()) {
        assertThat(scrape).contains("# HELP " + metric.exposedName() + " " + metric.meaning());
        assertThat(manual).containsSubsequence("`" + metric.exposedName() + "`", metric.meaning());
      }
    }
  }

  private URI start(String token) {
    return start("127.0.0.1", 0, token).uri().orElseThrow();
  }

  private Console start(String address, int port, String token, Broker... brokers) {
    Console console = Console.start(address, port, token, ledger, List.of(task), List.of(brokers));
    consoles.add(console);
    return console;
  }

  /** By a bare socket, as the JDK's client will not send a Host of our choosing. */
  private static String ask(URI console, String request, String... headers) throws IOException {
    String head =
        headers.length == 0 ? "Host: " + console.getAuthority() : String.join("\r\n", headers);
    try (Socket socket = new Socket(console.getHost(), console.getPort())) {
      socket
          .getOutputStream()
          .write(
              (request + " HTTP/1.1\r\n" + head + "\r\nConnection: close\r\n\r\n").getBytes(UTF_8));
      return new String(socket.getInputStream().readAllBytes(), UTF_8);
    }
  }
}
