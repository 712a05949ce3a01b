#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gpukern {

// An XXH3-128 hash, in xxHash's canonical byte order. It guards against accidents, not attackers.
struct Digest {
  std::array<std::uint8_t, 16> bytes{};

  static Digest of(std::string_view content);

  // Returns nothing unless `text` is exactly 32 hexadecimal digits.
  static std::optional<Digest> from_hex(std::string_view text);

  std::string hex() const;
  std::uint64_t first_64_bits() const;

  auto operator<=>(const Digest&) const = default;
};

std::string to_hex(std::string_view bytes);

}  // namespace gpukern
