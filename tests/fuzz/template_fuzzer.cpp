#include <cstddef>
#include <cstdint>
#include <set>

#include "expr/template.h"

// Filling each key with its own placeholder must give the text back.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace gpukern;
  const Template text(std::string(data, data + size), "fuzz", Template::Unfilled::error_at_line);
  std::set<std::string> keys;
  text.collect_keys(keys);
  std::set<std::string> placeholders;
  Fillings fillings;
  for (const std::string& key : keys) fillings[key] = *placeholders.insert("$" + key + "$").first;
  if (text.fill(fillings).text != text.text()) __builtin_trap();
  return 0;
}
