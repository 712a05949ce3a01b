// What the commands share for printing JSON.
#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cli/output/console.h"

namespace gpukern {

using Json = nlohmann::ordered_json;

// Returns an object with these fields, in order. If a name is repeated, its first value counts.
Json object_of(const std::vector<std::pair<std::string, std::string>>& pairs);

// Returns a measured number to six digits, or null. Further digits are noise from the arithmetic, not from the GPU.
Json figure(std::optional<double> number);

// Returns the value as text on one line. Bytes that are not UTF-8, as from a Latin-1 comment, become U+FFFD.
std::string json_text(const Json& value);

void print_json(Console& console, const Json& object);

}  // namespace gpukern
