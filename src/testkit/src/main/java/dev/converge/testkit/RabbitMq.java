package dev.converge.testkit;

import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A throwaway RabbitMQ node. */
public final class RabbitMq extends Server {
  private static final String NO_BUSY_WAITING = "+sbwt none +sbwtdcpu none +sbwtdio none";

  private RabbitMq(Installation installation) {
    super(installation);
  }

  /** Starts a node that is the caller's to close. */
  public static RabbitMq launch() {
    RabbitMq server =
        new RabbitMq(ContainerInstallation.isAvailable() ? container() : new Local(null));
    server.start();
    return server;
  }

  /** Starts a cluster from this machine's packages. Close its first node last. */
  public static List<RabbitMq> launchCluster(int size) {
    Local first = new Local(null);
    List<RabbitMq> nodes = new ArrayList<>();
    for (int i = 0; i < size; i++) {
      nodes.add(new RabbitMq(i == 0 ? first : new Local(first)));
      nodes.get(i).start();
    }
    return nodes;
  }

  /** The address, without the account. */
  public String uri() {
    return "amqp://" + host() + ":" + port();
  }

  /** Opens a connection that does not recover by itself. */
  public Connection connect() {
    ConnectionFactory factory = new ConnectionFactory();
    factory.setHost(host());
    factory.setPort(port());
    factory.setUsername(user());
    factory.setPassword(password());
    factory.setAutomaticRecoveryEnabled(false);
    return Unchecked.get(factory::newConnection);
  }

  /** Runs {@code rabbitmqctl} on this node, and returns what it printed. */
  public String control(String... rabbitmqctlArguments) {
    return installation.tool("rabbitmqctl", rabbitmqctlArguments);
  }

  @Override
  AutoCloseable probe() {
    return connect();
  }

  private static Installation container() {
    return new ContainerInstallation(
        "rabbitmq:4.1",
        ConnectionFactory.DEFAULT_AMQP_PORT,
        Map.of(
            "RABBITMQ_DEFAULT_USER", USER,
            "RABBITMQ_DEFAULT_PASS", PASSWORD,
            "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS", NO_BUSY_WAITING),
        "rabbitmq-server");
  }

  private static final class Local extends LocalInstallation {
    // The scripts on the PATH are wrappers that switch to the system's node.
    private static final String PROGRAMS = "/usr/lib/rabbitmq/bin/";
    private static final String COOKIE = ".erlang.cookie";
    private static final String ERLANG_OPTIONS =
        NO_BUSY_WAITING + " -start_epmd false -kernel inet_dist_use_interface {127,0,0,1}";

    private final String distributionPort = Integer.toString(Ports.free());
    private final String portMapperPort;
    private final @Nullable Process portMapper;

    /** A node that joins a running one's cluster, or with none, starts its own. */
    Local(@Nullable Local first) {
      super("rabbitmq", "TERM", "KILL");
      portMapperPort = first == null ? Integer.toString(Ports.free()) : first.portMapperPort;
      scratch.write("plugins", "[].\n");
      scratch.write(
          "rabbitmq.conf",
          """
          listeners.tcp.1 = %s:%s
          default_user = %s
          default_pass = %s
          cluster_formation.peer_discovery_backend = classic_config
          cluster_formation.classic_config.nodes.1 = %s
          """
              .formatted(LOOPBACK, port(), USER, PASSWORD, (first == null ? this : first).node()));
      if (first != null) {
        Programs.run(new ProcessBuilder("cp", "-p", first.file(COOKIE), file(COOKIE)));
        portMapper = null;
        return;
      }
      // Left to itself, Erlang would start a port mapper that stays behind as a daemon.
      portMapper =
          Programs.startTethered(
              new ProcessBuilder("epmd", "-address", LOOPBACK, "-port", portMapperPort), "KILL");
    }

    private String node() {
      return "converge" + port() + "@localhost";
    }

    @Override
    ProcessBuilder server() {
      return command("rabbitmq-server");
    }

    @Override
    ProcessBuilder program(String name) {
      ProcessBuilder builder = new ProcessBuilder(PROGRAMS + name);
      Map<String, String> environment = builder.environment();
      environment.keySet().removeIf(variable -> variable.startsWith("RABBITMQ_"));
      environment.put("HOME", scratch.path().toString());
      environment.put("LC_ALL", "C.UTF-8");
      environment.put("ERL_EPMD_ADDRESS", LOOPBACK);
      environment.put("ERL_EPMD_PORT", portMapperPort);
      environment.put("RABBITMQ_NODENAME", node());
      environment.put("RABBITMQ_DIST_PORT", distributionPort);
      environment.put("RABBITMQ_CONF_ENV_FILE", file("absent.conf"));
      environment.put("RABBITMQ_ADVANCED_CONFIG_FILE", file("absent.config"));
      environment.put("RABBITMQ_CONFIG_FILE", file("rabbitmq.conf"));
      environment.put("RABBITMQ_ENABLED_PLUGINS_FILE", file("plugins"));
      environment.put("RABBITMQ_MNESIA_BASE", file("data"));
      environment.put("RABBITMQ_LOG_BASE", file("logs"));
      environment.put("RABBITMQ_LOGS", "-");
      environment.put("RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS", ERLANG_OPTIONS);
      environment.put("RABBITMQ_CTL_ERL_ARGS", ERLANG_OPTIONS);
      // Makes the script exec the node, so that signals reach it.
      environment.put("RUNNING_UNDER_SYSTEMD", "true");
      return builder;
    }

    @Override
    public void close() {
      super.close();
      if (portMapper != null) {
        Programs.kill(portMapper);
      }
    }
  }
}
