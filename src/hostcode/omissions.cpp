#include "hostcode/omissions.h"

#include <fmt/core.h>

#include "hostcode/keywords.h"
#include "hostcode/unnamed_calls.h"

namespace gpukern::hostcode {
namespace {

// Thrust's and CUB's algorithms for the host need the host's own headers.
bool is_library_call(const Tokens& tokens, std::size_t i) {
  if (tokens[i + 1] != "::") return false;
  if (tokens[i] == "cub") return tokens[i + 2].starts_with("Device");
  return tokens[i] == "thrust" && !is_among(tokens[i + 2], {"complex", "host_vector", "raw_pointer_cast"});
}

// As in `void (*pointer)(float*) = kernel;`.
bool is_deduced_from_pointer(const Program& program, const Launchers& launchers, std::size_t i) {
  const Tokens& tokens = program.tokens();
  if (!is_among(tokens[i - 1], {"=", "&", ")"}) || !is_among(tokens[i + 1], {";", ",", ")"})) return false;
  return launchers.kernel(tokens[i]) != nullptr && program.host_variable(tokens[i]) == nullptr;
}

}  // namespace

std::vector<std::string> warn_of_omitted_kernels(const Program& program, const Launchers& launchers) {
  const Tokens& tokens = program.tokens();
  std::string library;
  std::string pointer;
  const auto warning = [&](std::size_t token, const std::string& text) {
    return fmt::format("{}: warning: {}", program.unit().place_of(tokens[token]), text);
  };
  for (const Declaration& declaration : program.declarations()) {
    if (declaration.on_device) continue;
    const Range code = declaration.kind == Declaration::Kind::variable ? declaration.all : declaration.body;
    for (std::size_t i = code.begin; i < code.end; ++i) {
      if (library.empty() && is_library_call(tokens, i)) {
        library =
            warning(i, tokens.spell({i, i + 3}) + " is host code, so any kernels that it would launch are left out");
      } else if (pointer.empty() && is_deduced_from_pointer(program, launchers, i)) {
        pointer = warning(i, fmt::format("{} is not instantiated here; spell out its template arguments", tokens[i]));
      }
    }
  }
  std::vector<std::string> warnings{library, pointer};
  std::erase(warnings, "");
  for (const auto& [token, callee] : find_unnamed_calls(program, launchers)) {
    warnings.push_back(
        warning(token, fmt::format("kernels that only {} launches may be left out; instantiate {} explicitly", callee,
                                   tokens[token] == "operator" ? "them" : "them or the class")));
  }
  return warnings;
}

}  // namespace gpukern::hostcode
