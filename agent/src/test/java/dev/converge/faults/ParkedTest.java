package dev.converge.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.converge.cli.Ran;
import dev.converge.daemon.Agent;
import dev.converge.loop.Rig;
import dev.converge.message.Encoder;
import dev.converge.message.Envelope;
import dev.converge.message.Records;
import dev.converge.record.Row;
import dev.converge.testkit.Servers;
import dev.converge.testkit.TestDatabase;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The {@code parked} command. */
class ParkedTest {
  private static final String STRICT =
      "CREATE TABLE item (sys_id text PRIMARY KEY, sys_mod_count int, state text CONSTRAINT fit CHECK (state <> 'bad'))";

  private Site site;

  @BeforeEach
  void open(@TempDir Path directory) {
    site = new Site(directory);
  }

  @AfterEach
  void close() {
    site.close();
  }

  private void awaitParked(int messages) {
    site.eventually(() -> assertThat(site.waiting(site.queues().parked())).isEqualTo(messages));
  }

  private List<String> parkedKeys(Path conf) {
    return Site.command(conf, "parked", "list", "--json")
        .expecting(0)
        .json()
        .findValuesAsText("key");
  }

  @Test
  void listExplainsAndDropDiscardsOnlyWhatIsChosen() {
    site.target.execute(STRICT);
    Path conf = site.machine("one", site.subscribe());
    site.runHere(conf);
    site.publishItems(0, 2, "bad");
    awaitParked(2);

    assertThat(Site.command(conf, "parked", "list").expecting(0).out())
        .containsPattern("\\dZ  item  k0  .*constraint")
        .doesNotContain("bad");
    awaitParked(2);
    assertThat(Site.command(conf, "parked", "drop", "--key", "k0").out()).contains("Dropped 1");
    awaitParked(1);
    assertThat(parkedKeys(conf)).containsExactly("k1");
  }

  @Test
  void retryAsksTheSourceAfreshAndKeepsOneCopyOfWhatStillFails() {
    TestDatabase source = Servers.postgres().newDatabase();
    source.execute(
        "CREATE TABLE item (sys_id text PRIMARY KEY, sys_mod_count int, state text)",
        "INSERT INTO item VALUES ('k0', 5, 'mended'), ('k1', 5, 'bad'), ('back', 5, 'restored')");
    site.target.execute(
        STRICT,
        "INSERT INTO item VALUES ('gone', 1, 'old'), ('back', 1, 'old')",
        "CREATE TABLE child (parent text REFERENCES item)",
        "INSERT INTO child VALUES ('gone'), ('back')");
    Path conf = site.machine("one", site.subscribe() + site.share(source, ""));
    site.runHere(conf);
    site.publishItems(0, 3, "bad");
    site.publish(
        site.queue,
        Stream.of("gone", "back").map(key -> Site.item(key, "").replace("update", "delete")));
    awaitParked(5);
    site.target.execute("DROP TABLE child");

    Ran retried = Site.command(conf, "parked", "retry", "--json").expecting(1);

    assertThat(retried.json()).isEqualTo(Rig.json("{'asked': 5, 'replayed': 1, 'remaining': 1}"));
    site.eventually(
        () ->
            assertThat(site.target.rows("SELECT sys_id || ' ' || state AS row FROM item"))
                .extracting(row -> row.get("row"))
                .containsExactlyInAnyOrder("k0 mended", "back restored"));
    awaitParked(1);
    assertThat(parkedKeys(conf)).containsExactly("k1");
  }

  @Test
  void wrongKeyLosesNothingAndKeepsOrderOnceItIsMendedAndRetried() {
    Agent wrong =
        site.runHere(site.machine("one", site.subscribe("<decryption_key>wrong</decryption_key>")));
    site.publish(site.queue, IntStream.rangeClosed(1, 102).mapToObj(n -> encrypted("k0", "s" + n)));
    awaitParked(102);
    wrong.close();
    Path conf = site.machine("one", site.subscribe("<decryption_key>right</decryption_key>"));
    // The third look moves the first hundred to the back.
    for (int look = 0; look < 3; look++) {
      assertThat(Site.command(conf, "parked", "list").out())
          .contains("the task's key is not the sender's");
      awaitParked(102);
    }

    assertThat(Site.command(conf, "parked", "retry").expecting(0).out())
        .contains("replayed 102", "can overwrite a newer row");

    site.publish(site.queue, Stream.of(encrypted("k1", "last")));
    site.runHere(conf);
    site.awaitItems(1, "last");
    site.awaitItems(1, "s102");
    awaitParked(0);
  }

  private static String encrypted(String key, String state) {
    Row row = Row.of(Map.of("sys_id", key, "state", state));
    Envelope envelope = Envelope.of("item", Records.of(Records.Write.UPSERT, List.of(row)));
    return new String(new Encoder("right", null).encode(envelope), UTF_8);
  }
}
