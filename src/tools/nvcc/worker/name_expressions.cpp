#include "tools/nvcc/worker/name_expressions.h"

#include <fmt/core.h>

#include <map>

#include "base/error.h"
#include "base/strings.h"
#include "tools/cuda/log.h"

namespace gpukern::nvcc {
namespace {

constexpr std::string_view kVariable = "__gpukern_name_";

}  // namespace

std::string lines_naming(const std::vector<std::string>& expressions, Side side) {
  if (expressions.empty()) return "";
  // There are two line feeds, in case the program ends in a backslash.
  std::string text = fmt::format("\n\n#line 1 \"{}\"\n", kNameExpressionsFile);
  for (std::size_t i = 0; i < expressions.size(); ++i) {
    text +=
        fmt::format("static {}auto* const {}{} __attribute__((used)) = {};\n",
                    side == Side::device ? "__device__ " : "", kVariable, i, replace_all(expressions[i], "\n", " "));
  }
  return text;
}

// A variable's line ends in "__gpukern_name_0 = SYMBOL;" or "__gpukern_name_0 = generic(SYMBOL);".
std::vector<std::pair<std::string, std::string>> lowered_names_in(std::string_view ptx,
                                                                  const std::vector<std::string>& expressions) {
  std::map<std::int64_t, std::string_view> symbols;
  for (const std::string_view line : lines_of(ptx)) {
    const std::size_t start = line.find(kVariable);
    const std::size_t equals = line.find(" = ", start);
    if (equals == std::string_view::npos) continue;
    std::string_view symbol = line.substr(equals + 3);
    consume_prefix(symbol, "generic(");
    const auto number = parse_integer(line.substr(start + kVariable.size(), equals - start - kVariable.size()));
    if (number && !contains(symbol, "+")) symbols[*number] = symbol.substr(0, symbol.find_first_of(");"));
  }

  std::vector<std::pair<std::string, std::string>> names;
  for (const std::string& expression : expressions) {
    const auto symbol = symbols.find(std::ssize(names));
    if (symbol == symbols.end()) {
      throw Error(ErrorKind::input,
                  fmt::format("the name expression {} names no kernel or device variable", expression),
                  "write it as in gather<float> or &table");
    }
    names.emplace_back(expression, symbol->second);
  }
  return names;
}

}  // namespace gpukern::nvcc
