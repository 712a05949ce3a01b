#include "base/source_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"

namespace gpukern {

std::string clean_source_text(std::string bytes, std::string_view path) {
  if (bytes.find('\0') != std::string::npos) {
    throw Error(ErrorKind::input, fmt::format("{} contains NUL bytes, most likely because it is saved as UTF-16", path),
                "save it as UTF-8");
  }
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (bytes.starts_with(byte_order_mark)) bytes.erase(0, byte_order_mark.size());

  if (bytes.find('\r') == std::string::npos) return bytes;
  if (bytes.find('\n') != std::string::npos) return replace_all(bytes, "\r\n", "\n");
  std::ranges::replace(bytes, '\r', '\n');
  return bytes;
}

void TextTotal::add(std::uint64_t bytes, std::string_view place, std::uint64_t replaced_bytes) {
  const std::uint64_t sum = bytes_ - replaced_bytes + bytes;
  if (sum > kMaxSourceBytes) {
    // An option is its own place, and may be as long as the limit.
    throw Error(ErrorKind::input,
                fmt::format("{:.400}: with this, the texts of one program come to more than the limit of {}", place,
                            format_bytes(kMaxSourceBytes)),
                "make them smaller, or split the program; its sources, headers, options, names and values count "
                "together, with their placeholders filled");
  }
  bytes_ = sum;
}

std::string with_lines_spliced(std::string_view text) { return replace_all(text, "\\\n", ""); }

std::string as_string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char character : text) {
    const bool is_special = character == '"' || character == '\\' || static_cast<unsigned char>(character) < ' ';
    literal += is_special ? fmt::format("\\{:03o}", static_cast<int>(character)) : std::string(1, character);
  }
  return literal + '"';
}

}  // namespace gpukern
