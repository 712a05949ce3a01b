#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "util/units.h"

namespace gpukern {

// The limit for one source, header or filled program.
constexpr std::uint64_t kMaxSourceBytes = 64 * kMebibyte;

// Text as the compiler is given it: with no byte-order mark, and with line feeds for line ends. Every other byte stays,
// whatever its encoding. Throws on a NUL byte, at which NVRTC would stop reading and still report success.
std::string clean_source_text(std::string bytes, std::string_view path);

}  // namespace gpukern
