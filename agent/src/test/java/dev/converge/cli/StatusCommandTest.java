package dev.converge.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.converge.broker.Broker;
import dev.converge.config.SettingsFiles;
import dev.converge.daemon.Agent;
import dev.converge.loop.Rig;
import dev.converge.report.Pulse;
import dev.converge.status.TaskStatus;
import dev.converge.testkit.TestDatabase;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StatusCommandTest {
  @TempDir Path directory;

  @Test
  void followsTheDaemonFromBeforeItsStartToAfterItsEnd() {
    try (Rig rig = new Rig(directory)) {
      rig.subscribe(TestDatabase.sqlite(directory.resolve("mirror.db")), "").monitor("");
      assertThat(rig.run("status").expecting(3).json().get("running").asBoolean()).isFalse();

      rig.start();
      rig.run("status").expecting(0);

      rig.send("incident.insert", "{'sys_id': 'a1', 'sys_mod_count': '1'}");
      rig.send(
          "incident.compare",
          "{'execution': 'e1', 'part': 1, 'last': true, 'present': [['a1', '1']]}");
      rig.publish("", "not a message");
      Rig.eventually(
          () -> {
            JsonNode status = rig.run("status").expecting(1).json();
            assertThat(status.at("/tasks/0/applied").asLong()).isOne();
            assertThat(status.at("/tables/0/applied_at").isTextual()).isTrue();
            assertThat(status.at("/tables/0/proof").asText()).isEqualTo("e1");
            assertThat(status.get("parked").path(rig.queue() + ".parked").asLong()).isOne();
          });

      rig.stop();
      rig.run("status").expecting(3);
    }
  }

  @Test
  void backlogComesFromTheBrokerWhileNothingConsumes() {
    try (Rig rig = new Rig(directory)) {
      rig.subscribe(TestDatabase.sqlite(directory.resolve("mirror.db")), "").start().stop();
      rig.send("incident.insert", "{'sys_id': 'a1'}");
      TaskStatus task = new TaskStatus("idle");
      try (Agent agent = new Agent(SettingsFiles.read(rig.conf()))) {
        Broker broker = agent.broker(agent.settings().subscribe().get(0).settings().connection());
        Pulse pulse =
            new Pulse(
                agent.settings().dataDirectory(), List.of(task), List.of(), Map.of(task, broker));
        Rig.eventually(
            () -> assertThat(rig.run("status").json().at("/tasks/0/backlog").asLong()).isOne());
        pulse.close();
      }
    }
  }
}
