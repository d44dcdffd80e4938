package dev.converge.testkit;

/** Writes text as XML. */
final class Xml {
  private Xml() {}

  static String element(String name, String text) {
    if (text.isEmpty()) {
      return "<" + name + "/>";
    }
    String escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;");
    return "<" + name + ">" + escaped + "</" + name + ">";
  }
}
