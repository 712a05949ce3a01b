#include "tools/nvcc/worker/host_log.h"

#include <fmt/core.h>

#include <optional>
#include <utility>
#include <vector>

#include "base/paths.h"
#include "base/strings.h"
#include "tools/nvcc/worker/command_line.h"

namespace gpukern::nvcc {
namespace {

struct Place {
  std::string_view file;
  std::string_view line;
  std::string_view rest;
};

// Reads "FILE:LINE" or "FILE:LINE:COLUMN", followed by a colon or a comma.
std::optional<Place> place_starting(std::string_view text) {
  constexpr std::string_view digits = "0123456789";
  for (std::size_t colon = text.find(':'); colon != std::string_view::npos; colon = text.find(':', colon + 1)) {
    std::size_t end = text.find_first_not_of(digits, colon + 1);
    if (colon == 0 || end == colon + 1 || end == std::string_view::npos || !contains(":,", text.substr(end, 1)))
      continue;
    const std::string_view line = text.substr(colon + 1, end - colon - 1);
    if (const std::size_t after = text.find_first_not_of(digits, end + 1);
        after != end + 1 && after != std::string_view::npos)
      end = after;
    return Place{text.substr(0, colon), line, trim(text.substr(end + 1))};
  }
  return std::nullopt;
}

bool is_statement(std::string_view text) {
  return is_listed(text.substr(0, text.find(':')), "error warning note fatal*");
}

// The files that only include another are gpukern's doing.
bool is_users(const Place& place) {
  return !path_below(kMemoryFolder, place.file) && !path_below(kForcedFolder, place.file);
}

}  // namespace

// gcc and clang write:
//
//   In file included from kernel.cu:1:
//   tile.h:3:10: fatal error: absent.h: No such file or directory
//       3 | #include "absent.h"
//         |          ^~~~~~~~~~
//
// The quotation is left out, as it counts the lines of the filled text. The diagnostic shows the source by itself.
std::string in_one_layout(std::string_view log) {
  std::string text;
  std::string includers;
  bool follows_host_message = false;
  const std::vector<std::string_view> lines = lines_of(log);
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::string_view line = lines[i];
    std::string_view includer = trim(line);
    const bool lists_includer =
        consume_prefix(includer, "In file included from ") || (!includers.empty() && consume_prefix(includer, "from "));
    const std::optional<Place> place = place_starting(lists_includer ? includer : line);
    if (lists_includer) {
      if (place && is_users(*place))
        includers += fmt::format("  included at line {} of {}\n", place->line, place->file);
    } else if (place && !line.starts_with(' ') && is_statement(place->rest)) {
      text += is_users(*place) ? fmt::format("{}({}): {}\n", place->file, place->line, place->rest)
                               : fmt::format("<command-line>: {}\n", place->rest);
      text += std::exchange(includers, "");
      follows_host_message = true;
    } else {
      // Before its release 17, clang quotes the source at the margin.
      const bool is_quotation = line.starts_with(' ') || trim(line).starts_with('^') ||
                                (i + 1 < lines.size() && trim(lines[i + 1]).starts_with('^'));
      follows_host_message = follows_host_message && is_quotation;
      if (!follows_host_message && line != "compilation terminated.") text.append(line).append("\n");
    }
  }
  return text;
}

}  // namespace gpukern::nvcc
