#include "base/toolchain.h"

#include <algorithm>

#include "base/strings.h"

namespace gpukern {

int release_number(std::string_view name) {
  const std::vector<std::string_view> parts = split(split(name, " ").back(), ".");
  const auto part = [](std::string_view digits) {
    return static_cast<int>(std::clamp<std::int64_t>(parse_integer(digits).value_or(0), 0, 99));
  };
  return 1000 * part(parts.front()) + 10 * part(parts.back());
}

std::string release_name(int number) {
  return std::to_string(number / 1000) + "." + std::to_string(number % 1000 / 10);
}

bool Toolchain::supports(Arch arch) const { return std::ranges::count(archs, arch) > 0; }

}  // namespace gpukern
