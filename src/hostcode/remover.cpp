#include "hostcode/remover.h"

#include <fmt/core.h>

#include <algorithm>

#include "hostcode/keywords.h"
#include "hostcode/rewriter.h"
#include "util/error.h"
#include "util/strings.h"

namespace gpukern::hostcode {
namespace {

// The first call in host code of an algorithm of Thrust or CUB, whose kernels nvcc would add to the output.
std::optional<std::string> warn_of_library_kernels(const Program& program) {
  const Tokens& tokens = program.tokens();
  for (const Declaration& function : program.declarations()) {
    if (!function.is_host_function()) continue;
    for (std::size_t i = function.body.begin; i < function.body.end; ++i) {
      const bool is_thrust =
          tokens[i] == "thrust" && !is_any(tokens[i + 2], {"host_vector", "raw_pointer_cast", "complex"});
      if (tokens[i + 1] != "::" || !(is_thrust || (tokens[i] == "cub" && tokens[i + 2].starts_with("Device"))))
        continue;
      return fmt::format("{}: warning: {} is host code, so any kernels that it would launch are left out",
                         program.unit().place_of(tokens[i].data()), tokens.spell({i, i + 3}));
    }
  }
  return std::nullopt;
}

}  // namespace

DeviceCode remove_host_code(std::string_view preprocessed, const std::vector<std::string>& toolkit_folders) {
  const Unit unit(preprocessed, toolkit_folders);
  const Tokens tokens(unit);
  const Program program(unit, tokens);
  const Launchers launchers(program);
  const Rewritten rewritten = rewrite(program, Selection(program, launchers));

  DeviceCode code{fmt::format("{}\n#line 1\n{}", kHelpers, rewritten.text), unit.name_expressions(), unit.warnings()};
  if (auto warning = warn_of_library_kernels(program)) code.warnings.push_back(std::move(*warning));
  code.masked_types.assign(rewritten.masked_classes.begin(), rewritten.masked_classes.end());
  std::ranges::sort(code.masked_types);
  return code;
}

void check_device_code(const DeviceCode& code, std::string_view ptx, const std::vector<Kernel>& kernels) {
  if (const std::size_t mark = ptx.find(kHostCallMark); mark != std::string_view::npos) {
    const std::string_view rest = ptx.substr(mark + kHostCallMark.size());
    throw Error(ErrorKind::kernel,
                fmt::format("device code calls the host function {}", rest.substr(0, rest.find('\n'))),
                "mark it __host__ __device__");
  }
  for (const Kernel& entry : kernels) {
    const std::string kernel = demangle(entry.name);
    bool is_masked = contains(kernel, kUnknownType);
    Lexer lexer(std::string_view(kernel).substr(std::min(kernel.find('<'), kernel.size())));
    while (const auto token = lexer.next())
      is_masked = is_masked || std::ranges::binary_search(code.masked_types, token->text);
    if (!is_masked) continue;
    throw Error(ErrorKind::kernel,
                fmt::format("the kernel {} depends on a type that only the host's headers define", kernel),
                "give it only types whose members the device has");
  }
}

}  // namespace gpukern::hostcode
