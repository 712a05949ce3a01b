#include "expr/expression.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "base/action.h"
#include "expr/expression_parser.h"
#include "expr/scalar.h"

namespace gpukern {
namespace {

using Op = Expression::Op;
__extension__ using Wide = __int128;

// A computed integer, or a value as it was given.
struct Operand {
  std::int64_t computed = 0;
  const Value* given = nullptr;

  bool is_integer() const { return given == nullptr || given->integer; }

  std::int64_t integer() const {
    if (is_integer()) return given != nullptr ? *given->integer : computed;
    if (given->type == ValueType::string && Value::untyped(given->text).integer) {
      throw Error(ErrorKind::input, fmt::format("\"{}\" is a string because of its quotes", abbreviated(given->text)),
                  "write it without quotes");
    }
    const char* const problem = given->type == ValueType::integer ? "overflows" : "is not";
    throw Error(ErrorKind::input, fmt::format("'{}' {} a signed 64-bit integer", abbreviated(given->text), problem),
                "expressions compute with those alone, and can only compare strings");
  }
};

Error overflow() { return {ErrorKind::input, "the result overflows 64 bits", "use smaller values"}; }

Wide divide(Op op, Wide a, Wide b) {
  if (b == 0)
    throw Error(ErrorKind::input, "division by zero", "leave such variants out with `where`, or guard it with ?:");
  if (op == Op::remainder) return a % b;
  const bool rounds_up = op == Op::ceil_div && a % b != 0 && (a < 0) == (b < 0);
  return a / b + (rounds_up ? 1 : 0);
}

Wide shift(Op op, Wide a, Wide b) {
  if (b < 0 || b > 63) throw Error(ErrorKind::input, "a shift overflows 64 bits", "shift by 0 to 63");
  return op == Op::shift_left ? a * (Wide{1} << b) : a >> b;
}

// With twice the bits nothing overflows here, and one test afterwards serves every operator.
Wide calculate(Op op, Wide a, Wide b) {
  switch (op) {
    case Op::add:
      return a + b;
    case Op::subtract:
      return a - b;
    case Op::multiply:
      return a * b;
    case Op::shift_left:
    case Op::shift_right:
      return shift(op, a, b);
    case Op::bit_and:
      return a & b;
    case Op::bit_or:
      return a | b;
    case Op::bit_xor:
      return a ^ b;
    case Op::less:
      return a < b;
    case Op::less_equal:
      return a <= b;
    case Op::greater:
      return a > b;
    case Op::greater_equal:
      return a >= b;
    case Op::min:
      return std::min(a, b);
    case Op::max:
      return std::max(a, b);
    default:
      return divide(op, a, b);
  }
}

Operand narrowed(Wide result) {
  using Limits = std::numeric_limits<std::int64_t>;
  if (result < Limits::min() || result > Limits::max()) throw overflow();
  return {static_cast<std::int64_t>(result)};
}

bool are_equal(const Operand& a, const Operand& b) {
  if (!a.is_integer() && !b.is_integer()) return a.given->equals(*b.given);
  // Text from the command line may happen to look like a number.
  const auto is_untyped = [](const Operand& each) {
    return each.given != nullptr && each.given->type == ValueType::untyped;
  };
  if (a.is_integer() != b.is_integer() && (is_untyped(a) || is_untyped(b))) {
    return a.given != nullptr && b.given != nullptr && a.given->text == b.given->text;
  }
  return a.integer() == b.integer();
}

Operand size_of(const Operand& operand) {
  const std::string type = operand.given != nullptr ? operand.given->text : std::to_string(operand.computed);
  if (const auto bytes = size_of_dtype(type)) return {*bytes};
  throw Error(ErrorKind::input, fmt::format("the size of '{}' is not known", abbreviated(type)),
              "sizeof takes CUDA's scalar and vector types; give any other size as a parameter");
}

Operand apply_unary(Op op, const Operand& operand) {
  switch (op) {
    case Op::size_of:
      return size_of(operand);
    case Op::negate:
      return narrowed(-Wide{operand.integer()});
    case Op::complement:
      return {~operand.integer()};
    case Op::logical_not:
      return {operand.integer() == 0};
    default:
      return {operand.integer() != 0};
  }
}

Operand run(const Expression::Program& program, std::span<const Value* const> arguments) {
  std::vector<Operand> stack;
  stack.reserve(8);
  const auto pop = [&] {
    const Operand top = stack.back();
    stack.pop_back();
    return top;
  };
  for (std::size_t next = 0; next < program.steps.size();) {
    const auto [op, operand] = program.steps[next++];
    if (op == Op::constant || op == Op::variable) {
      stack.push_back({.given = op == Op::constant ? &program.constants[operand] : arguments[operand]});
    } else if (op == Op::jump || op == Op::jump_unless) {
      if (op == Op::jump || pop().integer() == 0) next = operand;
    } else if (op <= Op::truth) {
      stack.back() = apply_unary(op, stack.back());
    } else if (const Operand right = pop(); op <= Op::not_equal) {
      stack.back() = {are_equal(stack.back(), right) == (op == Op::equal)};
    } else {
      stack.back() = narrowed(calculate(op, stack.back().integer(), right.integer()));
    }
  }
  return stack.back();
}

}  // namespace

Expression::Expression(std::string text, std::string place) : text_(std::move(text)), place_(std::move(place)) {
  try {
    program_ = parse_expression(text_);
  } catch (const Error& mistake) {
    throw error(mistake.cause(), mistake.fix());
  }
}

Value Expression::evaluate(std::span<const Value* const> arguments) const {
  try {
    const Operand result = run(program_, arguments);
    return result.given != nullptr ? *result.given : Value::of(result.computed);
  } catch (const Error& mistake) {
    throw error(mistake.cause(), mistake.fix());
  }
}

bool Expression::holds(std::span<const Value* const> arguments) const {
  try {
    return run(program_, arguments).integer() != 0;
  } catch (const Error& mistake) {
    throw error(mistake.cause(), mistake.fix());
  }
}

Error Expression::error(const std::string& cause, const std::string& fix) const {
  return {ErrorKind::input, fmt::format("{}: in `{}`: {}", place_, abbreviated(text_), cause), fix};
}

}  // namespace gpukern
