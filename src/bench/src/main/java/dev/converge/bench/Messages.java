package dev.converge.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.util.RawValue;
import dev.converge.testkit.Incidents;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.time.Instant;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * Writes messages as any producer would.
 *
 * @param encryptionKey empty for none
 */
record Messages(String encryptionKey) {
  static final ObjectMapper JSON = new ObjectMapper();
  static final Messages PLAIN = new Messages("");

  private static final SecureRandom RANDOM = new SecureRandom();
  private static final int NONCE_BYTES = 12;
  private static final int TAG_BITS = 128;

  byte[] schema(String table) {
    return message(table + ".schema", new RawValue(Incidents.schema()));
  }

  /** A first-pass compare of keys and their versions. */
  byte[] compare(String execution, int part, boolean last, List<List<String>> present) {
    return message(
        Benchmark.TABLE + ".compare",
        Map.of("execution", execution, "part", part, "last", last, "present", present));
  }

  /** A message whose value is an XML record, if it is a string, and otherwise JSON. */
  byte[] message(String name, Object value) {
    try {
      Map<String, Object> envelope = new LinkedHashMap<>();
      envelope.put("topic", "replicator");
      envelope.put("type", "servicenow");
      envelope.put("key", "bench");
      envelope.put("name", name);
      envelope.put("timestamp", Instant.now().toString());
      if (encryptionKey.isEmpty()) {
        envelope.put("value", value);
      } else {
        String text = value instanceof String xml ? xml : JSON.writeValueAsString(value);
        envelope.put("attributes", "cipher=gcm");
        envelope.put("value", encrypt(name, text));
      }
      return JSON.writeValueAsBytes(envelope);
    } catch (IOException | GeneralSecurityException e) {
      throw new IllegalStateException("Cannot write " + name, e);
    }
  }

  private String encrypt(String name, String text) throws GeneralSecurityException {
    byte[] key = MessageDigest.getInstance("SHA-256").digest(encryptionKey.getBytes(UTF_8));
    byte[] nonce = new byte[NONCE_BYTES];
    RANDOM.nextBytes(nonce);
    Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
    cipher.init(
        Cipher.ENCRYPT_MODE, new SecretKeySpec(key, "AES"), new GCMParameterSpec(TAG_BITS, nonce));
    cipher.updateAAD(name.getBytes(UTF_8));
    byte[] sealed = cipher.doFinal(text.getBytes(UTF_8));
    return Base64.getEncoder()
        .encodeToString(
            ByteBuffer.allocate(nonce.length + sealed.length).put(nonce).put(sealed).array());
  }
}
