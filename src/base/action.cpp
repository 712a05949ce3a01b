#include "base/action.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"

namespace gpukern {

std::uint32_t OriginFile::original_line(std::uint32_t filled_line) const {
  return filled_line -
         static_cast<std::uint32_t>(std::ranges::upper_bound(added_lines, filled_line) - added_lines.begin());
}

std::vector<std::string> Origin::paths() const {
  std::vector<std::string> all;
  for (const OriginFile& file : files) {
    if (!file.path.empty()) all.push_back(file.path);
  }
  return all;
}

std::string variant_label(const std::string& name, const Params& params) {
  std::vector<std::string> settings;
  settings.reserve(params.size());
  for (const auto& [key, value] : params) settings.push_back(key + "=" + abbreviated(value));
  return settings.empty() ? name : name + "[" + join(settings, ", ") + "]";
}

std::string abbreviated(const std::string& value) {
  constexpr std::size_t longest = 48;
  constexpr std::size_t each_end = 16;
  std::string line = valid_utf8(value);
  std::ranges::replace_if(line, [](unsigned char byte) { return byte < ' '; }, ' ');
  if (line == value && line.size() <= longest) return line;

  const std::string digest = Digest::of(value).hex().substr(0, 8);
  if (line.size() <= longest) return fmt::format("{} #{}", line, digest);
  return fmt::format("{}...#{}...{}", utf8_prefix(line, each_end), digest,
                     line.substr(utf8_prefix(line, line.size() - each_end).size()));
}

}  // namespace gpukern
