// Cleans the text of sources and headers, and limits its size.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/units.h"

namespace gpukern {

// This is the limit for one source, header or filled program.
constexpr std::uint64_t kMaxSourceBytes = 64 * kMebibyte;

// Returns the text as a tool is given it: with no byte-order mark, and with line feeds for line ends. Every other byte
// stays, whatever its encoding. Throws an input error for a NUL byte, at which NVRTC would stop reading and still
// report success.
std::string clean_source_text(std::string bytes, std::string_view path);

// Returns the text with each line that ends in a backslash joined to the next, as a preprocessor first does.
std::string with_lines_spliced(std::string_view text);

// Returns the text in quotes, as C++ reads it in a #line.
std::string as_string_literal(std::string_view text);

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
