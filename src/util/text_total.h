#pragma once

#include <cstdint>
#include <string_view>

namespace gpukern {

// Adds up the texts of one program, so that too much is refused before the memory for all of it is spent.
class TextTotal {
 public:
  // Counts a text of `bytes`, which may take the place of one of `replaced_bytes` that was counted earlier. If the sum
  // would pass kMaxSourceBytes, this counts nothing, and throws an input error that starts with `place`.
  void add(std::uint64_t bytes, std::string_view place, std::uint64_t replaced_bytes = 0);

 private:
  std::uint64_t bytes_ = 0;
};

}  // namespace gpukern
