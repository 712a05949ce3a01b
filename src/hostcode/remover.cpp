#include "hostcode/remover.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"
#include "base/symbols.h"
#include "hostcode/helpers.h"
#include "hostcode/omissions.h"
#include "hostcode/rewriter.h"

namespace gpukern::hostcode {

DeviceCode remove_host_code(std::string_view preprocessed, const std::vector<Root>& roots) {
  const Unit unit(preprocessed, roots);
  const Tokens tokens(unit);
  const Program program(unit, tokens);
  const Launchers launchers(program);
  const Rewritten rewritten = rewrite(program, Selection(program, launchers));

  DeviceCode code{fmt::format("{}\n#line 1\n{}", kHelpers, rewritten.text), unit.name_expressions(), unit.warnings()};
  std::ranges::move(warn_of_omitted_kernels(program, launchers), std::back_inserter(code.warnings));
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
    // A lambda is named after the host function around it, whose parameters are nothing to the kernel.
    if (contains(kernel, "{lambda(")) continue;
    bool is_masked = contains(kernel, kHelperScope);
    Lexer lexer(std::string_view(kernel).substr(std::min(kernel.find('<'), kernel.size())));
    while (const auto token = lexer.next())
      is_masked = is_masked || std::ranges::binary_search(code.masked_types, token->text);
    if (!is_masked) continue;
    throw Error(ErrorKind::kernel,
                fmt::format("the kernel {} depends on a type that only the host's headers define", kernel),
                "give it only types whose members the device has, and spell out its template arguments");
  }
}

}  // namespace gpukern::hostcode
