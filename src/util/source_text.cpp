#include "util/source_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "util/error.h"
#include "util/strings.h"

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

}  // namespace gpukern
