package dev.converge.testkit;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A throwaway MariaDB server. If {@code CONVERGE_TEST_MYSQLD} holds the path of MySQL's {@code
 * mysqld}, that runs in its place.
 */
public final class MariaDb extends DatabaseServer {
  private static final Optional<String> MYSQLD =
      Optional.ofNullable(System.getenv("CONVERGE_TEST_MYSQLD"));
  private static final List<String> OPTIONS =
      List.of("--character-set-server=utf8mb4", "--max-connections=300", "--skip-name-resolve");

  private MariaDb(Installation installation) {
    super(installation, "mysql", "mysql", "mysql");
  }

  /** Starts a server that is the caller's to close, with options such as {@code --sql-mode=}. */
  public static MariaDb launch(String... serverOptions) {
    List<String> options = Stream.concat(OPTIONS.stream(), Stream.of(serverOptions)).toList();
    boolean inDocker = MYSQLD.isEmpty() && ContainerInstallation.isAvailable();
    MariaDb server = new MariaDb(inDocker ? container(options) : new Local(options));
    server.start();
    return server;
  }

  private static Installation container(List<String> options) {
    return new ContainerInstallation(
            "mariadb:10.11",
            3306,
            Map.of("MARIADB_RANDOM_ROOT_PASSWORD", "yes"),
            options.toArray(String[]::new))
        .withFile("/docker-entrypoint-initdb.d/account.sql", accountScript());
  }

  private static String accountScript() {
    return """
        CREATE USER IF NOT EXISTS '%1$s'@'%%' IDENTIFIED BY '%2$s';
        GRANT ALL ON *.* TO '%1$s'@'%%' WITH GRANT OPTION;
        """
        .formatted(USER, PASSWORD);
  }

  private static final class Local extends LocalInstallation {
    private final String server = MYSQLD.orElse("/usr/sbin/mariadbd");
    private final List<String> options;

    Local(List<String> options) {
      super("mariadb", "TERM", "KILL");
      this.options = options;
      scratch.write("account.sql", accountScript());
      if (MYSQLD.isPresent()) {
        tool(server, "--initialize-insecure");
      } else {
        tool("mariadb-install-db", "--skip-test-db", "--skip-name-resolve");
      }
    }

    @Override
    ProcessBuilder server() {
      ProcessBuilder builder =
          command(
              server,
              "--bind-address=" + LOOPBACK,
              "--port=" + port(),
              "--socket=" + file("socket"),
              "--init-file=" + file("account.sql"),
              "--loose-mysqlx=OFF");
      builder.command().addAll(options);
      return builder;
    }

    @Override
    ProcessBuilder program(String name) {
      // A starting server deletes the temporary tables in its tmpdir, other servers' included.
      ProcessBuilder builder =
          new ProcessBuilder(
              name, "--no-defaults", "--datadir=" + file("data"), "--tmpdir=" + scratch.path());
      if (Programs.isRoot()) {
        builder.command().add("--user=root");
      }
      return builder;
    }
  }
}
