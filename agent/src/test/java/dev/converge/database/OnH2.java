package dev.converge.database;

import dev.converge.database.dialect.Bulk;
import dev.converge.database.dialect.Connecting;
import dev.converge.database.dialect.Description;
import dev.converge.database.dialect.Dialect;
import dev.converge.database.dialect.Fault;
import dev.converge.database.dialect.Inspector;
import dev.converge.database.dialect.Session;
import dev.converge.database.dialect.SqlTypes;
import dev.converge.database.dialect.Syntax;
import dev.converge.testkit.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;

/**
 * A vendor's syntax, types and statements, run by H2 in a compatibility mode. The vendor's driver,
 * error codes and system views take no part.
 *
 * @param typeNames the vendor's name for each of H2's types
 */
public record OnH2(Dialect vendor, Map<String, String> typeNames) implements Dialect, Connecting {
  public static Mirror open(String type, String mode, Map<String, String> typeNames) {
    String url = CheckedDriver.newUrl(mode);
    OnH2 dialect = new OnH2(Databases.dialect(type), typeNames);
    return new Mirror(new TestDatabase(type, "", 0, "h2", "sa", "", url), settings -> dialect);
  }

  @Override
  public String type() {
    return vendor.type();
  }

  @Override
  public Connecting connecting() {
    return this;
  }

  @Override
  public Syntax syntax() {
    return vendor.syntax();
  }

  @Override
  public SqlTypes types() {
    return vendor.types();
  }

  @Override
  public Bulk bulk() {
    return vendor.bulk();
  }

  @Override
  public Inspector inspector() {
    return new Inspector() {
      @Override
      public List<Description.Field> fields(Session session, String table) throws SQLException {
        return Inspector.super.fields(session, table).stream()
            .map(field -> renamed(field))
            .toList();
      }
    };
  }

  private Description.Field renamed(Description.Field field) {
    String type = typeNames.getOrDefault(field.type(), field.type());
    Integer scale = field.type().equals("decfloat") ? null : field.scale();
    return new Description.Field(
        field.name(), type, field.size(), scale, field.nullable(), field.origin());
  }

  @Override
  public Fault classify(SQLException error) {
    return Fault.ofState(error);
  }

  @Override
  public Defaults defaults() {
    return new Defaults(CheckedDriver.class.getName(), "", 0);
  }

  @Override
  public Map<String, String> options(Purpose purpose, Map<String, String> chosen) {
    return Map.of();
  }

  @Override
  public void prepare(Connection connection, Purpose purpose, String mark) {}
}
