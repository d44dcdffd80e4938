package dev.converge.daemon;

import static java.util.Objects.requireNonNull;

import dev.converge.config.Settings;
import dev.converge.database.Databases;
import dev.converge.ledger.Ledger;
import dev.converge.servicenow.Instances;
import dev.converge.table.Source;
import dev.converge.table.Target;
import java.nio.file.Path;
import java.util.Optional;

/** Opens the sources, targets and ledger that settings describe. None connects before its use. */
public final class Endpoints {
  private Endpoints() {}

  /** A share task's source, unless it shares only files. */
  static Optional<Source> source(Settings.ShareTask task) {
    if (task.database() != null) {
      return Optional.of(Databases.source(task.database()));
    }
    return Optional.ofNullable(task.instance()).map(Instances::source);
  }

  public static Target target(Settings.SubscribeTask task, Path dataDirectory) {
    if (task.database() == null) {
      return Instances.target(requireNonNull(task.instance()), dataDirectory);
    }
    Target database = Databases.target(task.database());
    return task.instance() == null ? database : Instances.withSchemas(database, task.instance());
  }

  public static Ledger ledger(Settings settings) {
    return settings.ledger() == null
        ? Ledger.inDirectory(settings.dataDirectory())
        : Ledger.inDatabase(Databases.dataSource(settings.ledger()));
  }

  /** Makes the settings' trust store the one for every TLS connection of this process. */
  public static void trust(Settings settings) {
    Settings.TrustStore store = settings.trustStore();
    if (store != null) {
      System.setProperty("javax.net.ssl.trustStore", store.path().toString());
      Optional.ofNullable(store.password())
          .ifPresent(password -> System.setProperty("javax.net.ssl.trustStorePassword", password));
    }
  }
}
