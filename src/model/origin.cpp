#include "model/origin.h"

#include <algorithm>

#include "util/strings.h"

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
  std::size_t length = 48;
  // Never cut inside a UTF-8 sequence.
  while (length < value.size() && length > 0 && (value[length] & 0xc0) == 0x80) --length;
  return replace_all(value.substr(0, length), "\n", " ") + (length < value.size() ? "..." : "");
}

}  // namespace gpukern
