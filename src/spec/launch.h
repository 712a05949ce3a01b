// How to run a manifest's kernel, and what it must answer. docs/bench.md describes the fields.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/origin.h"
#include "spec/parameter.h"
#include "spec/scalar.h"

namespace gpukern {

// The elements of an argument, before a run or after it.
struct Contents {
  enum class Kind {
    constant,   // values[0] everywhere.
    list,       // `values`.
    random,     // From values[0] up to values[1].
    file,       // At `path`.
    reference,  // What the reference kernel leaves there.
  };

  Kind kind = Kind::constant;
  std::vector<Exact> values{0};
  std::string path;
};

// An element is right within absolute + relative * |expected|.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
  bool follows_array = false;  // |expected| counts as no less than the mean magnitude of all expected elements.
};

struct Argument {
  std::string name;
  ScalarType type = ScalarType::f32;
  bool is_buffer = false;               // Otherwise its contents are passed by value.
  std::optional<std::uint64_t> length;  // Nothing if a file or a list gives it.
  Contents initial;
  std::optional<Contents> expected;
  Tolerance tolerance;
};

struct KernelCall {
  std::string kernel;  // Empty for the program's only one.
  std::array<unsigned, 3> grid{1, 1, 1};
  std::array<unsigned, 3> block{1, 1, 1};
  unsigned shared_bytes = 0;
};

// A launch for one variant at one problem size.
struct LaunchCase {
  KernelCall call;
  std::optional<KernelCall> reference;
  std::vector<Argument> arguments;
  std::uint64_t bytes = 0;
  std::uint64_t flops = 0;
};

// The names that a launch's expressions and placeholders may use.
using Scope = std::map<std::string, Value>;

// A variant's parameters, and where they leave these names free: `arch`, `multiprocessors` and `size`.
Scope launch_scope(const std::vector<Parameter>& parameters, const Params& variant, int arch, int multiprocessors,
                   std::optional<std::uint64_t> size);

struct Launch {
  std::vector<std::uint64_t> sizes;
  std::set<std::string> keys;                       // The names that it uses.
  std::function<LaunchCase(const Scope&)> resolve;  // Throws an input error that names the field.
};

}  // namespace gpukern
