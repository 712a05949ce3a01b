#include "expr/expression.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <limits>
#include <optional>

#include "seeded.h"

namespace gpukern {
namespace {

// Nothing for an error.
using Answer = std::optional<std::int64_t>;

Answer evaluate(const std::string& text) {
  try {
    const Expression expression(text, "test");
    const Value seven = Value::of(7);
    return expression.evaluate(std::vector(expression.variables().size(), &seven)).integer;
  } catch (const Error& error) {
    CHECK(error.kind() == ErrorKind::input);
    return std::nullopt;
  }
}

// An expression with no more brackets than C needs, and its value, worked out in wider arithmetic.
struct Term {
  std::string text;
  int precedence;
  Answer value;

  std::string at_least(int wanted) const { return precedence >= wanted ? text : "(" + text + ")"; }
};

__extension__ using Wide = __int128;

Answer narrowed(Wide value) {
  using Limits = std::numeric_limits<std::int64_t>;
  return value < Limits::min() || value > Limits::max() ? std::nullopt : Answer(static_cast<std::int64_t>(value));
}

struct Operator {
  std::string spelling;
  int precedence;
  Answer (*apply)(Wide, Wide);
};

const std::vector<Operator>& operators() {
  static const std::vector<Operator> all{
      {"*", 10, [](Wide a, Wide b) { return narrowed(a * b); }},
      {"/", 10, [](Wide a, Wide b) { return b == 0 ? std::nullopt : narrowed(a / b); }},
      {"%", 10, [](Wide a, Wide b) { return b == 0 || !narrowed(a / b) ? std::nullopt : narrowed(a % b); }},
      {"+", 9, [](Wide a, Wide b) { return narrowed(a + b); }},
      {"-", 9, [](Wide a, Wide b) { return narrowed(a - b); }},
      {"<<", 8, [](Wide a, Wide b) { return b < 0 || b > 63 ? std::nullopt : narrowed(a * (Wide{1} << b)); }},
      {">>", 8, [](Wide a, Wide b) { return b < 0 || b > 63 ? std::nullopt : narrowed(a >> b); }},
      {"<", 7, [](Wide a, Wide b) { return Answer(a < b); }},
      {">=", 7, [](Wide a, Wide b) { return Answer(a >= b); }},
      {"==", 6, [](Wide a, Wide b) { return Answer(a == b); }},
      {"!=", 6, [](Wide a, Wide b) { return Answer(a != b); }},
      {"&", 5, [](Wide a, Wide b) { return narrowed(a & b); }},
      {"^", 4, [](Wide a, Wide b) { return narrowed(a ^ b); }},
      {"|", 3, [](Wide a, Wide b) { return narrowed(a | b); }},
  };
  return all;
}

Term random_term(Seeded& random, int depth) {
  if (depth == 0 || random.below(5) == 0) {
    const auto number =
        random.one_of<std::int64_t>({0, 1, 2, 3, 7, 62, 1000, 4'000'000'000, std::numeric_limits<std::int64_t>::max()});
    return {number == 7 ? "W" : std::to_string(number), 12, number};
  }
  const Term a = random_term(random, depth - 1);
  const Term b = random_term(random, depth - 1);
  const Answer truth_of_b = b.value ? Answer(*b.value != 0) : std::nullopt;
  const auto choose = [&](Answer if_true, Answer if_false) {
    return !a.value ? a.value : *a.value != 0 ? if_true : if_false;
  };
  switch (random.below(12)) {
    case 0:
      return {"- " + a.at_least(11), 11, a.value ? narrowed(-Wide{*a.value}) : std::nullopt};
    case 1:
      return {"!" + a.at_least(11), 11, choose(0, 1)};
    case 2:
      return {a.at_least(2) + " && " + b.at_least(3), 2, choose(truth_of_b, 0)};
    case 3:
      return {a.at_least(1) + " || " + b.at_least(2), 1, choose(1, truth_of_b)};
    case 4:
      return {a.at_least(1) + " ? " + b.text + " : 5", 0, choose(b.value, 5)};
    case 5:
      return {"min(" + a.text + ", " + b.text + ")", 12,
              a.value && b.value ? std::min(a.value, b.value) : std::nullopt};
    default: {
      const Operator op = random.one_of(operators());
      return {a.at_least(op.precedence) + " " + op.spelling + " " + b.at_least(op.precedence + 1), op.precedence,
              a.value && b.value ? op.apply(*a.value, *b.value) : std::nullopt};
    }
  }
}

}  // namespace

TEST_CASE("a random expression has C's value, or fails where C's would be undefined") {
  Seeded random(1);
  int with_value = 0;
  for (int i = 0; i < 5000; ++i) {
    const Term term = random_term(random, 4);
    INFO(term.text);
    REQUIRE(evaluate(term.text) == term.value);
    with_value += term.value ? 1 : 0;
  }
  CHECK(with_value > 2000);
  CHECK(with_value < 5000);
}

TEST_CASE("any sequence of tokens gives a value or an input error") {
  Seeded random(2);
  const std::vector<std::string> tokens{"1", "W", "(",   ")",      "+",  "-",  "?", ":",
                                        ",", "'", "min", "sizeof", "&&", "<<", " ", "0x"};
  int accepted = 0;
  for (int i = 0; i < 5000; ++i) accepted += evaluate(random.sequence_of(tokens, 6)) ? 1 : 0;
  CHECK(accepted > 50);
}

TEST_CASE("the functions and strings of expressions") {
  CHECK(evaluate("ceil_div(W, 2)") == 4);
  CHECK(evaluate("ceil_div(-7, 2)") == -3);
  CHECK(evaluate("max(W, 0x10)") == 16);
  CHECK(evaluate("sizeof('bf16') + sizeof('unsigned long long')") == 10);
  CHECK(evaluate("'a' == 'a' && 'a' != 'b'") == 1);
  CHECK(evaluate("'a' + 1") == std::nullopt);
  CHECK(evaluate("ceil_div(1, 0)") == std::nullopt);
}

TEST_CASE("a long flat expression is not nested") {
  std::string sum = "0";
  for (int i = 0; i < 100'000; ++i) sum += "+1";
  CHECK(evaluate(sum) == 100'000);
}

}  // namespace gpukern
