package dev.converge.testkit.servicenow;

import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** An encoded query as an instance reads it: without regard to case, and dropping what is wrong. */
final class EncodedQuery {
  private static final Pattern TERM =
      Pattern.compile(
          "(?s)([a-z0-9_.]+)(!=|<=|>=|=|<|>|NOT IN|IN|BETWEEN|LIKE|STARTSWITH|ENDSWITH"
              + "|ISEMPTY|ISNOTEMPTY)(.*)");
  private static final String CARET = "\uE000";

  /** A field's definition, and the way to its value from a row. */
  private record Access(Catalog.Element element, Function<Map<String, String>, String> value) {
    int compare(String left, String right) {
      return element.isNumber() && !left.isEmpty() && !right.isEmpty()
          ? new BigDecimal(left).compareTo(new BigDecimal(right))
          : left.compareToIgnoreCase(right);
    }
  }

  private record Check(String field, Access access, String operator, List<String> operands) {
    boolean passes(Map<String, String> row) {
      String value = access.value().apply(row);
      if (value.isEmpty()) {
        return operator.equals("ISEMPTY") || (operator.equals("=") && operands.get(0).isEmpty());
      }
      return switch (operator) {
        case "ISEMPTY" -> false;
        case "ISNOTEMPTY" -> true;
        case "=", "IN" -> isListed(value);
        case "!=", "NOT IN" -> !isListed(value);
        case "<" -> against(value, 0) < 0;
        case "<=" -> against(value, 0) <= 0;
        case ">" -> against(value, 0) > 0;
        case ">=" -> against(value, 0) >= 0;
        case "BETWEEN" -> against(value, 0) >= 0 && against(value, 1) <= 0;
        case "LIKE" -> Storage.folded(value).contains(Storage.folded(operands.get(0)));
        case "STARTSWITH" -> Storage.folded(value).startsWith(Storage.folded(operands.get(0)));
        default -> Storage.folded(value).endsWith(Storage.folded(operands.get(0)));
      };
    }

    private int against(String value, int operand) {
      return access.compare(value, operands.get(operand));
    }

    private boolean isListed(String value) {
      for (String operand : operands) {
        if (access.compare(value, operand) == 0) {
          return true;
        }
      }
      return false;
    }
  }

  private final Records records;
  private final Quirks quirks;
  private final String table;
  private final List<List<List<Check>>> branches = new ArrayList<>();
  private final List<String> order = new ArrayList<>();

  EncodedQuery(Records records, Quirks quirks, String table, String text) {
    this.records = records;
    this.quirks = quirks;
    this.table = table;
    for (String branch : text.replace("^^", CARET).split("\\^NQ", -1)) {
      List<List<Check>> clauses = new ArrayList<>();
      for (String piece : branch.split("\\^", -1)) {
        add(piece.replace(CARET, "^"), clauses);
      }
      branches.add(clauses);
    }
  }

  private void add(String piece, List<List<Check>> clauses) {
    if (piece.startsWith("ORDERBY")) {
      order.add(piece.substring("ORDERBY".length()));
      return;
    }
    boolean alternative = piece.startsWith("OR") && !clauses.isEmpty();
    Check check = check(alternative ? piece.substring(2) : piece);
    if (check != null && alternative) {
      clauses.get(clauses.size() - 1).add(check);
    } else if (check != null) {
      clauses.add(new ArrayList<>(List.of(check)));
    }
  }

  private @Nullable Check check(String text) {
    Matcher term = TERM.matcher(text);
    Access access = term.matches() ? access(table, term.group(1)) : null;
    if (access == null || quirks.dropsTerm(table, term.group(1), term.group(2))) {
      return null;
    }
    String operator = term.group(2);
    String operand = term.group(3);
    List<String> operands = List.of(operand);
    if (operand.startsWith("javascript:")) {
      operands = List.of(quirks.evaluate(operand));
    } else if (operator.endsWith("IN") || operator.equals("BETWEEN")) {
      operands = List.of(operand.split(operator.endsWith("IN") ? "," : "@", -1));
    }
    try {
      List<String> read = operands.stream().map(value -> read(access, value)).toList();
      return new Check(term.group(1), access, operator, read);
    } catch (DateTimeException | NumberFormatException e) {
      return null;
    }
  }

  private String read(Access access, String operand) {
    if (operand.isEmpty()) {
      return operand;
    }
    if (access.element().isTime()) {
      ZoneId zone = quirks.queryZone();
      return Records.TIME.format(LocalDateTime.parse(operand, Records.TIME).atZone(zone));
    }
    return access.element().isNumber() ? new BigDecimal(operand).toPlainString() : operand;
  }

  private @Nullable Access access(String of, String path) {
    String[] steps = path.split("\\.", 2);
    Catalog.Element element = records.catalog().fields(of).get(steps[0]);
    if (element == null) {
      return null;
    }
    Access own = new Access(element, row -> row.getOrDefault(steps[0], ""));
    if (steps.length == 1) {
      return own;
    }
    Access far = element.reference().isEmpty() ? null : access(element.reference(), steps[1]);
    return far == null
        ? null
        : new Access(
            far.element(),
            row ->
                records
                    .find(element.reference(), own.value().apply(row))
                    .map(far.value())
                    .orElse(""));
  }

  boolean matches(Map<String, String> row) {
    for (List<List<Check>> branch : branches) {
      if (branch.stream().allMatch(clause -> anyPasses(clause, row))) {
        return true;
      }
    }
    return false;
  }

  private static boolean anyPasses(List<Check> clause, Map<String, String> row) {
    for (Check check : clause) {
      if (check.passes(row)) {
        return true;
      }
    }
    return false;
  }

  /** The ordering fields, each after {@code DESC} if it descends. */
  List<String> order() {
    return order;
  }

  Comparator<Map<String, String>> comparator() {
    Comparator<Map<String, String>> all = Comparator.comparing(row -> 0);
    for (String clause : order) {
      Access access = access(table, clause.replaceFirst("^DESC", ""));
      if (access != null) {
        Comparator<Map<String, String>> one = Comparator.comparing(access.value(), access::compare);
        all = all.thenComparing(clause.startsWith("DESC") ? one.reversed() : one);
      }
    }
    return all;
  }

  /** Values among which a matching row's must be, if the query lists them. */
  @Nullable List<String> listed(String field) {
    List<String> values = operands(field, Set.of("=", "IN"));
    return values.isEmpty() ? null : values;
  }

  @Nullable String lowest(String field) {
    return operands(field, Set.of(">", ">=")).stream()
        .min(String.CASE_INSENSITIVE_ORDER)
        .orElse(null);
  }

  @Nullable String highest(String field) {
    return operands(field, Set.of("<", "<=")).stream()
        .max(String.CASE_INSENSITIVE_ORDER)
        .orElse(null);
  }

  /** The operands of one such test from each branch, or none unless every branch requires one. */
  private List<String> operands(String field, Set<String> operators) {
    List<String> operands = new ArrayList<>();
    for (List<List<Check>> branch : branches) {
      List<Check> required =
          branch.stream()
              .filter(clause -> clause.size() == 1)
              .map(clause -> clause.get(0))
              .filter(check -> check.field().equals(field) && operators.contains(check.operator()))
              .toList();
      if (required.isEmpty()) {
        return List.of();
      }
      operands.addAll(required.get(required.size() - 1).operands());
    }
    return operands;
  }
}
