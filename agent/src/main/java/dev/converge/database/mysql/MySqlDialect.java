package dev.converge.database.mysql;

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
import dev.converge.database.model.StoredColumn;
import dev.converge.database.model.StoredTable;
import dev.converge.database.mysql.bulk.MySqlBulkWriter;
import dev.converge.database.mysql.capture.BinaryLog;
import dev.converge.database.mysql.definition.MySqlDefinitionReader;
import dev.converge.database.mysql.definition.MySqlDefinitionWriter;
import dev.converge.database.mysql.definition.ShownColumn;
import dev.converge.database.sql.JdbcSession;
import dev.converge.table.capture.ChangeLog;
import dev.converge.table.capture.LogSettings;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;

/** MySQL 5.7 and later, and MariaDB. */
public final class MySqlDialect implements Dialect, SqlSyntax {
  /** At the default of 50, an update to a page that has just split tries to merge it again. */
  private static final String FEW_MERGES = "COMMENT='MERGE_THRESHOLD=20'";

  private static final int DISK_FULL = 28;

  /**
   * SELECT INTO, FETCH and CASE with too many matches or none; then a value that is invalid as a
   * pattern, path, time zone, locale or encoded text.
   */
  private static final Set<Integer> VALUE_ERRORS =
      Set.of(
          1172, 1329, 1339, 1139, 1210, 1231, 1256, 1259, 1298, 1300, 1411, 1525, 1649, 1958, 1977);

  @Override
  public String type() {
    return "mysql";
  }

  @Override
  public List<String> aliases() {
    return List.of("mariadb");
  }

  @Override
  public ConnectionSetup connectionSetup() {
    return new MySqlConnectionSetup();
  }

  @Override
  public SqlSyntax syntax() {
    return this;
  }

  @Override
  public KeylessSyntax keylessSyntax() {
    return new MySqlKeylessSyntax();
  }

  @Override
  public AnnotationSyntax annotationSyntax() {
    return new MySqlAnnotationSyntax();
  }

  @Override
  public DefinitionReader definitionReader() {
    return new MySqlDefinitionReader();
  }

  @Override
  public DefinitionWriter definitionWriter() {
    return new MySqlDefinitionWriter();
  }

  @Override
  public TypeMapping types() {
    return new MySqlTypes();
  }

  @Override
  public TableInspector inspector() {
    return new MySqlInspector();
  }

  @Override
  public BulkWriter bulkWriter() {
    return new MySqlBulkWriter();
  }

  @Override
  public ConstraintInspector constraints() {
    return new MySqlConstraints();
  }

  @Override
  public ScriptSyntax scriptSyntax() {
    return new MySqlScriptSyntax();
  }

  @Override
  public FaultKind classifyDriverError(SQLException error) {
    String message = requireNonNullElse(error.getMessage(), "");
    return switch (error.getErrorCode()) {
      case 0 ->
          message.startsWith("Packet for query is too large") ? FaultKind.RECORD : FaultKind.OUTAGE;
      case 1062, 1586 -> FaultKind.DUPLICATE;
      case 1213, 1020 -> FaultKind.DEADLOCK;
      case 1044, 1142, 1143, 1227, 1370 -> FaultKind.DENIED;
      case 1049 -> FaultKind.NO_DATABASE;
      // Lock waits and quotas, whose states suggest otherwise.
      case 1205, 1203, 1226 -> FaultKind.OUTAGE;
      case 1007, 1300, 1412, 1832, 1833, 1860, 1054, 1060 -> FaultKind.SCHEMA;
      // Changes of a type that a foreign key, a partition, an index or a generated column forbids.
      case 1025, 1215, 3780, 1491, 1659, 3855, 1553, 3757, 3106, 1901, 1907 -> FaultKind.SCHEMA;
      case 1005 -> message.contains("errno: " + DISK_FULL) ? FaultKind.OUTAGE : FaultKind.SCHEMA;
      // Sizes, encodings, missing defaults, partitions, signals and checks.
      case 1117, 1118, 1153, 1301, 1263, 1265, 1267, 1270, 1271, 1366, 3854, 3988 ->
          FaultKind.RECORD;
      case 1364, 1526, 1643, 1644, 3819, 4025, 3140 -> FaultKind.RECORD;
      // Geometries, vectors, and the values of an index on an expression.
      case 3643, 6136, 3751, 3752 -> FaultKind.RECORD;
      default -> FaultKind.ofState(error);
    };
  }

  @Override
  public boolean isUnrecognised(SQLException error) {
    return switch (error.getErrorCode()) {
      // The driver's own errors; files, space and memory.
      case 0, 3, 5, 1004, 1005, 1021, 1024, 1026, 1030, 1037, 1038, 1041, 1114, 1197, 1598, 3675 ->
          false;
      // Locks, quotas and timeouts.
      case 1203, 1205, 1206, 1226, 1637, 3024, 3058, 3572 -> false;
      // Damaged or read-only tables, and remote ones.
      case 126, 144, 145, 1034, 1036, 1194, 1195, 1290, 1296, 1297, 1429, 1430, 1712, 1836 -> false;
      default -> classify(error) == FaultKind.OUTAGE && !FaultKind.isServerFault(error);
    };
  }

  @Override
  public Optional<TriggerError> triggerError(SQLException error) {
    int code = error.getErrorCode();
    String message = requireNonNullElse(error.getMessage(), "");
    return TriggerError.ofRecordIf(
        VALUE_ERRORS.contains(code)
            || (code == 1105 && message.contains("XPATH"))
            // MySQL's JSON and regular expressions, and MariaDB's JSON.
            || (code >= 3141 && code <= 3158)
            || (code >= 3685 && code <= 3699)
            || (code >= 4035 && code <= 4046 && message.contains("JSON"))
            // Only a trigger's SIGNAL has such a code.
            || code >= 20_000,
        error);
  }

  @Override
  public List<SelfTestCase> selfTestCases() {
    return MySqlSelfTestCases.all();
  }

  @Override
  public Bounds bounds() {
    return new Bounds(64, Casing.IGNORED, 1_017, 65);
  }

  @Override
  public String quote(String name) {
    return "`" + name.replace("`", "``") + "`";
  }

  @Override
  public boolean reserves(String column) {
    return column.endsWith(" ")
        || Set.of("db_row_id", "db_trx_id", "db_roll_ptr", "fts_doc_id")
            .contains(column.toLowerCase(Locale.ROOT));
  }

  @Override
  public String lowerCase(String expression) {
    return "LOWER(CONVERT(" + expression + " USING utf8mb4)) COLLATE utf8mb4_bin";
  }

  /** One collation for the whole table, so that references join to keys. */
  @Override
  public String createTable(JdbcSession session, String table, String definitions)
      throws SQLException {
    List<String> exact = new ArrayList<>();
    session.query(
        "SHOW COLLATION WHERE Collation IN ('utf8mb4_0900_bin', 'utf8mb4_nopad_bin')",
        row -> exact.add(row.getString(1)));
    String collation = exact.stream().max(Comparator.naturalOrder()).orElse("utf8mb4_bin");
    return "CREATE TABLE %s (%s) ENGINE=InnoDB ROW_FORMAT=DYNAMIC DEFAULT CHARSET=utf8mb4 COLLATE=%s %s"
        .formatted(table, definitions, collation, FEW_MERGES);
  }

  /**
   * InnoDB stores rows in the order of the primary key. By their own key, each new state would
   * split a full page; by a counter, it goes at the end.
   */
  @Override
  public String historyKey(String columns, String counter) {
    return "%s BIGINT AUTO_INCREMENT /*!80023 INVISIBLE */ /*M!100303 INVISIBLE */ PRIMARY KEY, UNIQUE KEY (%s)"
        .formatted(counter, columns);
  }

  @Override
  public List<String> widen(
      JdbcSession session, StoredTable table, StoredColumn column, String type)
      throws SQLException {
    return ShownColumn.read(session, table, column).stream()
        .map(
            shown -> {
              // LONGTEXT takes neither an ordinary index nor, on MySQL, a default.
              boolean bounded =
                  type.equals(MySqlTypes.ANY_TEXT)
                      && column.field().type().matches("varchar|char|enum|set")
                      && (shown.indexed() || shown.rest().contains(" DEFAULT '"));
              return shown.retyped(
                  bounded ? "VARCHAR(" + Math.max(255, column.field().size() * 2) + ")" : type);
            })
        .toList();
  }

  /**
   * Uses one statement, because a server may require the table to have a primary key at all times.
   */
  @Override
  public List<String> alter(String table, List<String> changes) {
    return List.of("ALTER TABLE " + table + " " + String.join(", ", changes));
  }

  @Override
  public boolean explainChecksGrants() {
    return true;
  }

  @Override
  public String epochSeconds(String time) {
    return "TIMESTAMPDIFF(SECOND, '1970-01-01', " + time + ")";
  }

  @Override
  public Optional<ChangeLog> changeLog(SqlSource source, LogSettings settings) {
    return Optional.of(new BinaryLog(source));
  }
}
