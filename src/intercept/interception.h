// What the two halves of the stand-in for NVRTC share: the auditor, which is in every process, and the server, which
// the auditor loads at the first call.
#pragma once

#include <linux/limits.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <tuple>

namespace gpukern {

// NVRTC's functions take and return only integers and pointers, so each can be passed on as if it had this many, even
// one of a later release. The callee never looks at the surplus.
using Word = std::uintptr_t;
using Arguments = std::array<Word, 12>;
using AnyFunction = Word(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);

struct RealFunction {
  const char* name;
  AnyFunction* address;

  Word operator()(const Arguments& arguments) const { return std::apply(address, arguments); }
};

// An NVRTC that the process has loaded.
struct RealLibrary {
  static constexpr std::size_t kMostFunctions = 64;

  std::array<char, PATH_MAX> path;
  // The bytes of its GNU build id, where they are mapped; empty if it has none. The file at `path` may be another
  // build by now.
  std::string_view build_id;
  std::array<RealFunction, kMostFunctions> functions;
  std::size_t function_count;
};

// The server's only export. It is given every call of one of `library`'s functions.
using Serve = Word(const RealLibrary& library, const RealFunction& function, const Arguments& arguments);
constexpr const char* kServeSymbol = "gpukern_serve_nvrtc";
constexpr const char* kServerFile = "libgpukern-shim-server.so";

}  // namespace gpukern
