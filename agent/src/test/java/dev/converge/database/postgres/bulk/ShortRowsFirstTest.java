package dev.converge.database.postgres.bulk;

import static org.assertj.core.api.Assertions.assertThat;

import dev.converge.database.Mirror;
import dev.converge.record.Row;
import dev.converge.record.condition.Condition;
import dev.converge.record.condition.ConditionTerm.Operator;
import dev.converge.table.KeyRange;
import dev.converge.table.Selection;
import dev.converge.testkit.Servers;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ShortRowsFirstTest {
  @AutoClose private final Mirror mirror = new Mirror(Servers.postgres().newDatabase());

  @ParameterizedTest
  @ValueSource(strings = {"text", "varchar", "json", "jsonb", "xml", "note"})
  void scanGivesEveryRowOnceAndWhole(String type) {
    mirror.sql(
        "CREATE DOMAIN note AS text",
        "CREATE TABLE t (id integer PRIMARY KEY, title text COLLATE \"C\", body %s)"
            .formatted(type),
        """
        INSERT INTO t
        SELECT n, CASE WHEN n %% 3 > 0 THEN 'title' END,
          CASE WHEN n %% 7 > 0 THEN
            '"' || repeat(md5(n::text), CASE WHEN n %% 100 = 1 THEN 20000 ELSE 1 END) || '"'
          END::%s
        FROM generate_series(1, 1000) n"""
            .formatted(type));

    assertScanEquals(Condition.ALL, "true");
    assertScanEquals(Condition.of("id", Operator.AT_MOST, "500"), "id <= 500");
    assertScanEquals(Condition.of("id", Operator.EQUAL, "2"), "id = 2");
    assertScanEquals(Condition.of("id", Operator.EQUAL, "101"), "id = 101");
  }

  private void assertScanEquals(Condition condition, String sql) {
    List<Row> rows = new ArrayList<>();
    Selection selection = new Selection(mirror.source.schema("t").orElseThrow(), condition);
    mirror.source.scan(selection, KeyRange.ALL, rows::add);

    List<Map<String, String>> stored = mirror.database.rows("SELECT * FROM t WHERE " + sql);
    assertThat(rows).hasSameSizeAs(stored);
    assertThat(rows.stream().map(Row::toMap).toList().containsAll(stored)).as(sql).isTrue();
  }
}
