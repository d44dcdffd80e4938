package dev.converge.config;

import java.util.regex.Pattern;

/** Recognises this machine's loopback addresses, without asking a name server. */
final class Loopback {
  private static final Pattern HOST =
      Pattern.compile("(?i)localhost|127(\\.(25[0-5]|2[0-4]\\d|1?\\d?\\d)){3}|::1|\\[::1]");

  private Loopback() {}

  static boolean is(String host) {
    return HOST.matcher(host).matches();
  }
}
