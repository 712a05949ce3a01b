#include "util/text_total.h"

#include <fmt/core.h>

#include "util/error.h"
#include "util/source_text.h"

namespace gpukern {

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

}  // namespace gpukern
