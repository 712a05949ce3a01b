#include "cli/output/json.h"

#include <fmt/core.h>

#include <set>
#include <string_view>

namespace gpukern {

Json object_of(const std::vector<std::pair<std::string, std::string>>& pairs) {
  // An ordered object looks through all its fields to add one by name, so these are appended to its list.
  Json::object_t object;
  object.reserve(pairs.size());
  std::set<std::string_view> names;
  for (const auto& [name, value] : pairs) {
    if (names.insert(name).second) object.emplace_back(name, value);
  }
  return object;
}

Json figure(std::optional<double> number) { return number ? Json::parse(fmt::format("{:.6g}", *number)) : Json(); }

std::string json_text(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

void print_json(Console& console, const Json& object) { console.print(json_text(object) + "\n"); }

}  // namespace gpukern
