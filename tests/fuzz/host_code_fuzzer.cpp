#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "base/error.h"
#include "hostcode/includes.h"
#include "hostcode/remover.h"

// Whatever the text, no line may be gained or lost.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace gpukern::hostcode;
  const std::string text(data, data + size);
  const auto lines = [](std::string_view counted) { return std::ranges::count(counted, '\n'); };
  if (lines(relax_includes(text)) != lines(text)) __builtin_trap();
  try {
    const auto added = lines(remove_host_code("", {}).text);
    if (lines(remove_host_code(text, {{gpukern::Root::Role::toolkit, "T0", "/toolkit"}}).text) != lines(text) + added)
      __builtin_trap();
  } catch (const gpukern::Error&) {  // NOLINT(bugprone-empty-catch): brackets nest too deep.
  }
  return 0;
}
