// The layout of the log of NVRTC and nvcc. A message starts at the margin, usually with "FILE(LINE): ", and goes on in
// indented or empty lines. Among those the compiler quotes the line of source, and points into it with a ^ on the line
// below.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpukern {

// This is what the log calls the declarations that NVRTC reads before every program.
constexpr std::string_view kNvrtcOwnHeader = "__nv_nvrtc_builtin_header.h";

// This is what the log calls the name expressions.
constexpr std::string_view kNameExpressionsFile = "__nv_name_map";

// A longer line of source is quoted only in part.
constexpr std::size_t kLongestQuotedLine = 400;

// One message of a log. It holds views into the log.
struct LogMessage {
  struct Place {
    std::string_view file;
    std::uint32_t line = 0;

    bool operator==(const Place&) const = default;
  };

  std::vector<std::string_view> lines;
  std::optional<Place> place;
  std::string_view statement;  // This is the rest of the first line after the place, as in "error: expected a ';'".

  bool is_error() const;

  // Returns whether `lines[index]` quotes the source.
  bool is_quotation(std::size_t index) const;

  // These return the first line that the message quotes, and the part of it from the ^ onwards. Both are empty if the
  // message quotes none.
  std::string_view quoted() const;
  std::string_view pointed_at() const;
};

std::vector<LogMessage> messages_of(std::string_view log);

// Returns `log` with each long quotation cut down to the part around its ^. NVRTC quotes the whole line for every
// message, so the log of a generated line would otherwise grow with the square of its length.
std::string with_short_quotations(std::string_view log);

}  // namespace gpukern
