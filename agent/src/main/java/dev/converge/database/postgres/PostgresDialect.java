package dev.converge.database.postgres;

import static java.util.Objects.requireNonNullElse;

import dev.converge.database.SqlSource;
import dev.converge.database.annotation.AnnotationSyntax;
import dev.converge.database.definition.DefinitionReader;
import dev.converge.database.definition.DefinitionWriter;
import dev.converge.database.dialect.BulkWriter;
import dev.converge.database.dialect.ConnectionSetup;
import dev.converge.database.dialect.ConstraintInspector;
import dev.converge.database.dialect.Dialect;
import dev.converge.database.dialect.FaultKind;
import dev.converge.database.dialect.ScriptSyntax;
import dev.converge.database.dialect.SelfTestCase;
import dev.converge.database.dialect.SqlSyntax;
import dev.converge.database.dialect.TableInspector;
import dev.converge.database.dialect.TriggerError;
import dev.converge.database.dialect.TypeMapping;
import dev.converge.database.keyless.KeylessSyntax;
import dev.converge.database.model.ColumnStorage;
import dev.converge.database.model.StoredColumn;
import dev.converge.database.model.StoredTable;
import dev.converge.database.postgres.bulk.PostgresBulkWriter;
import dev.converge.database.postgres.bulk.ShortRowsFirst;
import dev.converge.database.postgres.capture.LogicalReplication;
import dev.converge.database.postgres.definition.LenientColumnRetyper;
import dev.converge.database.postgres.definition.PostgresDefinitionReader;
import dev.converge.database.postgres.definition.PostgresDefinitionWriter;
import dev.converge.database.postgres.syntax.PostgresAnnotationSyntax;
import dev.converge.database.postgres.syntax.PostgresKeylessSyntax;
import dev.converge.database.postgres.syntax.PostgresScriptSyntax;
import dev.converge.database.sql.JdbcSession;
import dev.converge.database.sql.Projection;
import dev.converge.database.sql.SqlStatement;
import dev.converge.record.value.ColumnType;
import dev.converge.table.Source;
import dev.converge.table.capture.ChangeLog;
import dev.converge.table.capture.LogSettings;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** PostgreSQL 12 and later. */
public final class PostgresDialect implements Dialect, SqlSyntax {
  static final String INLINE_ROWS = " WITH (toast_tuple_target = 8160)";

  private static final Set<String> ROW_REJECTING_ROUTINES =
      Set.of("exec_stmt_raise", "ExecWithCheckOptions");
  private static final Set<String> SYSTEM_COLUMNS =
      Set.of("tableoid", "xmin", "cmin", "xmax", "cmax", "ctid");

  private static final Set<String> ARRAY_TYPES =
      Set.of("text", "varchar", "int2", "int4", "int8", "uuid");

  @Override
  public String type() {
    return "postgres";
  }

  @Override
  public ConnectionSetup connectionSetup() {
    return new PostgresConnectionSetup();
  }

  @Override
  public SqlSyntax syntax() {
    return this;
  }

  @Override
  public KeylessSyntax keylessSyntax() {
    return new PostgresKeylessSyntax();
  }

  @Override
  public AnnotationSyntax annotationSyntax() {
    return new PostgresAnnotationSyntax();
  }

  @Override
  public DefinitionReader definitionReader() {
    return new PostgresDefinitionReader();
  }

  @Override
  public DefinitionWriter definitionWriter() {
    return new PostgresDefinitionWriter();
  }

  @Override
  public TypeMapping types() {
    return new PostgresTypes();
  }

  @Override
  public TableInspector inspector() {
    return new PostgresInspector();
  }

  @Override
  public BulkWriter bulkWriter() {
    return new PostgresBulkWriter();
  }

  @Override
  public ConstraintInspector constraints() {
    return new PostgresConstraints();
  }

  @Override
  public ScriptSyntax scriptSyntax() {
    return new PostgresScriptSyntax();
  }

  @Override
  public FaultKind classifyDriverError(SQLException error) {
    // A trigger may raise any SQLSTATE, and a row security policy raises that of a missing grant.
    ServerErrorMessage origin =
        error instanceof PSQLException own ? own.getServerErrorMessage() : null;
    // A lack of disk or memory is never a record's fault, whichever routine reports it.
    if (origin != null
        && ROW_REJECTING_ROUTINES.contains(requireNonNullElse(origin.getRoutine(), ""))
        && !requireNonNullElse(error.getSQLState(), "").startsWith("53")) {
      return FaultKind.RECORD;
    }
    String state = requireNonNullElse(error.getSQLState(), "08000");
    return switch (state) {
      case "42501" -> FaultKind.DENIED;

      case "3D000" -> FaultKind.NO_DATABASE;
      // PgBouncer relays the server's message under this state. Its own "no such database" is about
      // its configuration, and does not mean that the server lacks the database.
      case "08P01" ->
          String.valueOf(error.getMessage()).matches("(?s).*database \".*\" does not exist.*")
              ? FaultKind.NO_DATABASE
              : FaultKind.OUTAGE;
      case "3F000" -> FaultKind.SCHEMA;
      default ->
          switch (state.substring(0, 2)) {
            case "23", "40", "42" -> FaultKind.ofState(error);
            case "08",
                "24",
                "25",
                "26",
                "28",
                "34",
                "53",
                "55",
                "57",
                "58",
                "72",
                "99",
                "F0",
                "HV",
                "XX" ->
                FaultKind.OUTAGE;
            default -> FaultKind.RECORD;
          };
    };
  }

  /** Extensions raise an internal error for a value that they cannot take. */
  @Override
  public boolean isUnrecognised(SQLException error) {
    return classify(error) == FaultKind.OUTAGE
        && requireNonNullElse(error.getSQLState(), "").matches("XX000|55000|(24|34).*");
  }

  @Override
  public Optional<TriggerError> triggerError(SQLException error) {
    return PostgresTriggerErrors.of(error);
  }

  @Override
  public List<SelfTestCase> selfTestCases() {
    return PostgresSelfTestCases.all();
  }

  @Override
  public Bounds bounds() {
    return new Bounds(63, Casing.EXACT, 1_600, 1_000);
  }

  @Override
  public boolean reserves(String column) {
    return SYSTEM_COLUMNS.contains(column);
  }

  /**
   * The subquery hides the values from the planner, which would take longer to estimate each one
   * than to look it up.
   */
  @Override
  public Optional<SqlStatement> inArray(StoredColumn column, List<String> values) {
    return array(column, values)
        .map(array -> new SqlStatement(column.sql() + " = ANY(").add(array).add(")"));
  }

  @Override
  public Optional<SqlStatement> lastRows(
      String table, StoredColumn key, StoredColumn order, List<String> keys) {
    String last =
        "SELECT * FROM %s WHERE %s = k.converge_key ORDER BY %s DESC LIMIT 1"
            .formatted(table, key.sql(), order.sql());
    return array(key, keys)
        .map(
            array ->
                new SqlStatement("unnest(")
                    .add(array)
                    .add(") k (converge_key) CROSS JOIN LATERAL (" + last + ") h"));
  }

  @Override
  public SqlStatement scan(
      JdbcSession session, Projection projection, StoredTable table, SqlStatement where)
      throws SQLException {
    return !projection.longColumns().isEmpty() && ShortRowsFirst.suits(session, table)
        ? ShortRowsFirst.scan(projection, table, where)
        : projection.select(table, where);
  }

  private static Optional<SqlStatement> array(StoredColumn column, List<String> values) {
    String type = column.field().type();
    if (!ARRAY_TYPES.contains(type)) {
      return Optional.empty();
    }
    StringJoiner array = new StringJoiner("\",\"", "{\"", "\"}");
    values.forEach(value -> array.add(value.replace("\\", "\\\\").replace("\"", "\\\"")));
    return Optional.of(
        new SqlStatement("(SELECT ")
            .value(ColumnStorage.of(ColumnType.TEXT), array.toString())
            .add("::%1$s[])::%1$s[]".formatted(type)));
  }

  /** A statement may have 65,535 parameters, and a scan can hold its condition twice. */
  @Override
  public int conditionParameters() {
    return 30_000;
  }

  @Override
  public boolean comparesRows() {
    return true;
  }

  /** Under the C collation of keys, only ASCII would change case. */
  @Override
  public String lowerCase(String expression) {
    return "LOWER(" + expression + " COLLATE \"default\")";
  }

  /**
   * Keeps wide rows inline. By default one over 2 KB is compressed and moved to TOAST, which is
   * slower.
   */
  @Override
  public String createTable(JdbcSession session, String table, String definitions)
      throws SQLException {
    return SqlSyntax.super.createTable(session, table, definitions) + INLINE_ROWS;
  }

  @Override
  public boolean createsSchemas() {
    return true;
  }

  @Override
  public List<String> widen(
      JdbcSession session, StoredTable table, StoredColumn column, String type)
      throws SQLException {
    List<String> collation =
        session.strings(
            "SELECT format(' COLLATE %I.%I', collnamespace::regnamespace, collname) FROM pg_attribute"
                + " JOIN pg_collation c ON c.oid = attcollation"
                + " WHERE attrelid = ?::regclass AND attname = ? AND collname <> 'default'",
            table.sql(), column.field().name());
    return List.of(
        "ALTER TABLE %s ALTER COLUMN %s TYPE %s%s"
            .formatted(
                table.sql(),
                column.sql(),
                type.replaceFirst(" COLLATE \\S+$", ""),
                String.join("", collation)));
  }

  @Override
  public String overridingIdentity() {
    return " OVERRIDING SYSTEM VALUE";
  }

  @Override
  public List<String> widenForOutOfRange(
      JdbcSession session, StoredTable table, StoredColumn column) throws SQLException {
    return LenientColumnRetyper.widen(session, table, column);
  }

  @Override
  public boolean explainChecksGrants() {
    return true;
  }

  @Override
  public Optional<ChangeLog> changeLog(SqlSource source, LogSettings settings) {
    return Optional.of(new LogicalReplication(source, settings));
  }

  @Override
  public Optional<Source.ChangeCheck> changeCheck(SqlSource source, StoredTable table) {
    return RowAgeCheck.begin(source, table);
  }
}
