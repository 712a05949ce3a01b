// line = address TAB name TAB kind TAB file TAB line TAB column LF
#include "nvrtc/references.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "util/paths.h"
#include "util/strings.h"

namespace gpukern {

void References::read(std::string_view part) {
  for (std::size_t end = 0; (end = part.find('\n')) != std::string_view::npos; part.remove_prefix(end + 1)) {
    if (unfinished_line_.empty()) {
      read_line(part.substr(0, end));
    } else {
      read_line(std::exchange(unfinished_line_, {}).append(part.substr(0, end)));
    }
  }
  unfinished_line_ += part;
}

void References::read_line(std::string_view line) {
  line.remove_prefix(line.find('\t') + 1);
  const std::string_view name = line.substr(0, line.find('\t'));
  were_listed_ = were_listed_ || name == "__device__";  // NVRTC's own header is full of it.
  // NVRTC's assert expands this helper just before its __FILE__.
  const bool is_asserts = std::exchange(is_in_assert_, name == "__ASSERT_STR_HELPER");
  if (!name.starts_with("__")) return;

  if (!is_asserts && std::ranges::count(kPathNames, name) > 0) uses_paths_ = true;
  if (clock_use_.empty() && std::ranges::count(kClockNames, name) > 0) {
    const std::vector<std::string_view> fields = split(line, "\t");
    clock_use_ = fmt::format("{} uses {}", fields.size() > 2 ? file_name_of(fields[2]) : "it", name);
  }
}

}  // namespace gpukern
