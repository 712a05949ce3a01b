#pragma once

#include <unordered_map>
#include <vector>

#include "hostcode/variables.h"

namespace gpukern::hostcode {

// What a host function's body has of scopes, names and expressions, without its flow of control.
struct Outline {
  struct Step {
    enum class Kind {
      open,  // A scope. It has a range if it is a branch of `if constexpr`: `if constexpr (...)` or `else`.
      close,
      variable,    // Its range is the variable's declarator.
      type,        // The whole declaration of a type or an alias, or a using-directive.
      expression,  // Lambdas' bodies are left out, and follow as scopes.
    };

    Kind kind;
    std::size_t token;  // Where it is. This never decreases from step to step.
    Range range;
    Variable variable;
  };

  std::vector<Step> steps;
  std::unordered_map<std::size_t, std::size_t> declared_by;  // From a token to the step that declares its name.
};

// `code` is a body, or an expression. The function's parameters have no steps.
Outline read_outline(const Tokens& tokens, Range code);

}  // namespace gpukern::hostcode
