package dev.converge.testkit;

import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.List;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/**
 * A fresh self-signed certificate for the name {@code localhost}, and for no address.
 *
 * @param server presents it
 * @param trustStore a PKCS #12 file that trusts it, under {@link #PASSWORD}
 */
public record Certificate(SSLContext server, Path trustStore) {
  public static final String PASSWORD = "throwaway-store";

  public static Certificate makeIn(Path directory) {
    Path keys = directory.resolve("keys.p12");
    ProcessBuilder keytool =
        new ProcessBuilder(Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
    String options = "-genkeypair -alias server -keyalg EC -dname CN=test -ext san=dns:localhost";
    keytool.command().addAll(List.of(options.split(" ", -1)));
    keytool.command().addAll(List.of("-storepass", PASSWORD, "-keystore", keys.toString()));
    Programs.run(keytool);
    return Unchecked.get(() -> read(keys, directory.resolve("trust.p12")));
  }

  private static Certificate read(Path keys, Path trustStore) throws Exception {
    KeyStore own = KeyStore.getInstance(keys.toFile(), PASSWORD.toCharArray());
    KeyStore trusted = KeyStore.getInstance("PKCS12");
    trusted.load(null, null);
    trusted.setCertificateEntry("server", own.getCertificate("server"));
    try (OutputStream file = Files.newOutputStream(trustStore)) {
      trusted.store(file, PASSWORD.toCharArray());
    }
    KeyManagerFactory managers = KeyManagerFactory.getInstance("PKIX");
    managers.init(own, PASSWORD.toCharArray());
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(managers.getKeyManagers(), null, null);
    return new Certificate(context, trustStore);
  }
}
