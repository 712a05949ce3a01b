// These types describe how to run a manifest's kernel, and what it must answer. docs/bench.md describes the fields.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "expr/scalar.h"

namespace gpukern {

// The elements of an argument, before a run or after it.
struct Contents {
  enum class Kind {
    constant,   // Every element is values[0].
    list,       // The elements are `values`.
    random,     // The elements are random, from values[0] up to values[1].
    file,       // The elements are in the file at `path`.
    reference,  // The elements are those that the reference kernel leaves in the buffer.
  };

  Kind kind = Kind::constant;
  std::vector<Exact> values{0};
  std::string path;

  static auto fields(auto& self) { return std::tie(self.kind, self.values, self.path); }
};

// An element is right if its error is at most absolute + relative * |expected|.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
  bool follows_array = false;  // If set, |expected| counts as no less than the mean magnitude of the array.

  static auto fields(auto& self) { return std::tie(self.absolute, self.relative, self.follows_array); }
};

struct Argument {
  std::string name;
  ScalarType type = ScalarType::f32;
  bool is_buffer = false;               // Otherwise its contents are passed by value.
  std::optional<std::uint64_t> length;  // It need not be set if a file or a list gives it.
  Contents initial;
  std::optional<Contents> expected;
  Tolerance tolerance;

  static auto fields(auto& self) {
    return std::tie(self.name, self.type, self.is_buffer, self.length, self.initial, self.expected, self.tolerance);
  }
};

struct KernelCall {
  std::string kernel;  // If this is empty, the program's only kernel is meant.
  std::array<unsigned, 3> grid{1, 1, 1};
  std::array<unsigned, 3> block{1, 1, 1};
  unsigned shared_bytes = 0;

  static auto fields(auto& self) { return std::tie(self.kernel, self.grid, self.block, self.shared_bytes); }
};

// A launch for one variant at one problem size.
struct LaunchCase {
  KernelCall call;
  // This call gives the expected contents of the kind `reference`.
  std::optional<KernelCall> reference;
  std::vector<Argument> arguments;
  // These two are the work of one run, or 0 if that is not known.
  std::uint64_t bytes = 0;
  std::uint64_t flops = 0;

  static auto fields(auto& self) { return std::tie(self.call, self.reference, self.arguments, self.bytes, self.flops); }
};

// Returns a text that is equal for launches with the same buffers and the same expectations of them. Such launches can
// share their buffers.
std::string encode_buffers(const LaunchCase& launch);

}  // namespace gpukern
