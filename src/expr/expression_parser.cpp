// conditional = binary ["?" conditional ":" conditional]
// binary      = unary (operator unary)*, with C's precedence
// unary       = ("-" | "+" | "!" | "~") unary | primary
// primary     = integer | "'" text "'" | "true" | "false" | name | "(" conditional ")"
//             | ("min" | "max" | "ceil_div") "(" conditional ("," conditional)+ ")"
//             | "sizeof" "(" (dtype | conditional) ")"
#include "expr/expression_parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/action.h"
#include "base/strings.h"
#include "expr/scalar.h"

namespace gpukern {
namespace {

using Op = Expression::Op;

struct BinaryOperator {
  std::string_view spelling;
  int precedence;
  Op op;
};

// Longer spellings come first. The logical operators are made of jumps.
constexpr auto kOperators = std::to_array<BinaryOperator>({
    {"||", 1, Op::jump},
    {"&&", 2, Op::jump},
    {"==", 6, Op::equal},
    {"!=", 6, Op::not_equal},
    {"<=", 7, Op::less_equal},
    {">=", 7, Op::greater_equal},
    {"<<", 8, Op::shift_left},
    {">>", 8, Op::shift_right},
    {"|", 3, Op::bit_or},
    {"^", 4, Op::bit_xor},
    {"&", 5, Op::bit_and},
    {"<", 7, Op::less},
    {">", 7, Op::greater},
    {"+", 9, Op::add},
    {"-", 9, Op::subtract},
    {"*", 10, Op::multiply},
    {"/", 10, Op::divide},
    {"%", 10, Op::remainder},
});

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(trim(text)) {}

  Expression::Program parse() && {
    conditional();
    if (!rest_.empty()) fail("an operator");
    return std::move(program_);
  }

 private:
  void conditional() {
    binary(1);
    if (!accept("?")) return;
    choose([&] { nested(&Parser::conditional); },
           [&] {
             expect(":");
             nested(&Parser::conditional);
           });
  }

  void binary(int least_precedence) {
    unary();
    while (true) {
      const auto found =
          std::ranges::find_if(kOperators, [&](const auto& each) { return rest_.starts_with(each.spelling); });
      if (found == kOperators.end() || found->precedence < least_precedence) return;
      accept(found->spelling);
      const auto right_as_truth = [&] {
        binary(found->precedence + 1);
        emit(Op::truth);
      };
      if (found->spelling == "&&") {
        choose(right_as_truth, [&] { emit_constant(Value::of(0)); });
      } else if (found->spelling == "||") {
        choose([&] { emit_constant(Value::of(1)); }, right_as_truth);
      } else {
        binary(found->precedence + 1);
        emit(found->op);
      }
    }
  }

  void unary() {
    for (const auto& [spelling, op] : {std::pair{"-", Op::negate}, {"!", Op::logical_not}, {"~", Op::complement}}) {
      if (!accept(spelling)) continue;
      nested(&Parser::unary);
      emit(op);
      return;
    }
    if (accept("+")) {
      nested(&Parser::unary);
    } else if (accept("(")) {
      nested(&Parser::conditional);
      expect(")");
    } else if (rest_.starts_with('\'')) {
      const std::size_t close = rest_.find('\'', 1);
      if (close == std::string_view::npos) throw Error(ErrorKind::input, "a string is never closed", "end it with '");
      emit_constant({ValueType::string, std::string(take(close + 1).substr(1, close - 1))});
    } else {
      word();
    }
  }

  void word() {
    const std::size_t length = std::ranges::find_if_not(rest_, is_identifier_character) - rest_.begin();
    if (length == 0) fail("a number, a name, a 'string' or (");
    const std::string_view name = take(length);
    if (!is_identifier(name)) {
      const auto integer = Value::untyped(name).integer;
      if (!integer || rest_.starts_with('.')) {
        throw Error(ErrorKind::input, fmt::format("the number at {} is not an integer, or overflows 64 bits", name),
                    "expressions work on signed 64-bit integers");
      }
      emit_constant(Value::of(*integer));
    } else if (name == "true" || name == "false") {
      emit_constant(Value::of(name == "true" ? 1 : 0));
    } else if (accept("(")) {
      call(name);
    } else {
      const auto [variable, is_new] = variable_numbers_.try_emplace(name, program_.variables.size());
      if (is_new) program_.variables.emplace_back(name);
      emit(Op::variable, variable->second);
    }
  }

  void call(std::string_view function) {
    if (function == "sizeof") {
      size_of();
    } else if (function == "min" || function == "max" || function == "ceil_div") {
      nested(&Parser::conditional);
      expect(",");
      do {
        nested(&Parser::conditional);
        emit(function == "min" ? Op::min : function == "max" ? Op::max : Op::ceil_div);
      } while (function != "ceil_div" && accept(","));
    } else {
      throw Error(ErrorKind::input, fmt::format("unknown function {}", function), "use min, max, ceil_div or sizeof");
    }
    expect(")");
  }

  void size_of() {
    const std::size_t length = rest_.find_first_of("()");
    if (const auto bytes = size_of_dtype(rest_.substr(0, length))) {
      take(length);
      emit_constant(Value::of(*bytes));
    } else {
      nested(&Parser::conditional);
      emit(Op::size_of);
    }
  }

  // Emits code that runs only one of the two, by the condition on the stack.
  template <typename Then, typename Otherwise>
  void choose(Then then, Otherwise otherwise) {
    const std::size_t skip_then = emit(Op::jump_unless);
    then();
    const std::size_t skip_otherwise = emit(Op::jump);
    land(skip_then);
    otherwise();
    land(skip_otherwise);
  }

  void nested(void (Parser::*part)()) {
    if (++depth_ > kMaxNesting) {
      throw Error(ErrorKind::input, fmt::format("it is nested deeper than the limit of {}", kMaxNesting),
                  "move a part of it into a parameter of its own");
    }
    (this->*part)();
    --depth_;
  }

  std::size_t emit(Op op, std::size_t operand = 0) {
    program_.steps.push_back({op, static_cast<std::uint32_t>(operand)});
    return program_.steps.size() - 1;
  }

  void emit_constant(Value value) {
    emit(Op::constant, program_.constants.size());
    program_.constants.push_back(std::move(value));
  }

  void land(std::size_t jump) { program_.steps[jump].operand = static_cast<std::uint32_t>(program_.steps.size()); }

  std::string_view take(std::size_t length) {
    const std::string_view taken = rest_.substr(0, length);
    rest_ = trim(rest_.substr(taken.size()));
    return taken;
  }

  bool accept(std::string_view spelling) { return rest_.starts_with(spelling) && !take(spelling.size()).empty(); }

  void expect(std::string_view spelling) {
    if (!accept(spelling)) fail(spelling);
  }

  [[noreturn]] void fail(std::string_view expected) const {
    const char* const fix = rest_.starts_with('$')   ? "write a parameter's name without the $ signs"
                            : rest_.starts_with('"') ? "write strings in single quotes"
                                                     : "write it as in C";
    const std::string where =
        rest_.empty() ? "at the end" : fmt::format("before `{}`", abbreviated(std::string(rest_)));
    throw Error(ErrorKind::input, fmt::format("expected {} {}", expected, where), fix);
  }

  std::string_view rest_;
  Expression::Program program_;
  std::map<std::string_view, std::size_t> variable_numbers_;
  int depth_ = 0;
};

}  // namespace

Expression::Program parse_expression(std::string_view text) { return Parser(text).parse(); }

}  // namespace gpukern
