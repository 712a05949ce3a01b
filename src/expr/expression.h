#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "expr/value.h"

namespace gpukern {

// A C expression on 64-bit integers, with == and != on strings, min, max, ceil_div and sizeof.
class Expression {
 public:
  // Parses `text`. Throws an input error that starts with `place` if it is malformed.
  Expression(std::string text, std::string place);

  // Returns the distinct names that the expression reads.
  const std::vector<std::string>& variables() const { return program_.variables; }

  // Returns the expression's value. `arguments` are the values of variables(), in that order. Throws an input error on
  // overflow, division by zero or a wrong type.
  Value evaluate(std::span<const Value* const> arguments) const;

  // Returns whether the value is an integer other than 0. Throws as evaluate() does, and if the value is no integer.
  bool holds(std::span<const Value* const> arguments) const;

  const std::string& text() const { return text_; }

  // Returns an input error that names this expression and its place.
  Error error(const std::string& cause, const std::string& fix) const;

  // The parsed form is a list of steps for a stack machine, so that no length of expression can overflow the call
  // stack.
  enum class Op {
    constant,
    variable,
    jump,
    jump_unless,  // This takes its condition off the stack.
    size_of,
    negate,
    complement,
    logical_not,
    truth,
    equal,
    not_equal,
    // The rest take two integers.
    add,
    subtract,
    multiply,
    divide,
    remainder,
    shift_left,
    shift_right,
    bit_and,
    bit_or,
    bit_xor,
    less,
    less_equal,
    greater,
    greater_equal,
    min,
    max,
    ceil_div,
  };

  struct Step {
    Op op;
    std::uint32_t operand = 0;  // This is the index of a constant, a variable or a step.
  };

  struct Program {
    std::vector<Step> steps;
    std::vector<Value> constants;
    std::vector<std::string> variables;
  };

 private:
  std::string text_;
  std::string place_;
  Program program_;
};

}  // namespace gpukern
