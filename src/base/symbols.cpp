#include "base/symbols.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

#include "base/strings.h"

namespace gpukern {

std::string demangle(const std::string& symbol) {
  // Without this test a kernel called `f` would be read as the type float.
  if (!symbol.starts_with("_Z")) return symbol;
  const auto release = [](char* text) { std::free(text); };
  const std::unique_ptr<char, decltype(release)> text(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr));
  return text ? text.get() : symbol;
}

std::string source_name_of(const std::string& symbol) {
  std::string whole = demangle(symbol);
  std::string_view name = whole;
  consume_prefix(name, "void ");
  for (int depth = 0; name.ends_with(')') || depth > 0; name.remove_suffix(1)) {
    if (name.empty()) return whole;
    depth += name.back() == ')' ? 1 : name.back() == '(' ? -1 : 0;
  }
  return std::string(name);
}

}  // namespace gpukern
