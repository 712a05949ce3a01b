#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cli/output/console.h"

namespace gpukern {

using Json = nlohmann::ordered_json;

Json object_of(const std::vector<std::pair<std::string, std::string>>& pairs);

// A measured number, or null. Digits beyond six are noise from the arithmetic, not from the GPU.
Json figure(std::optional<double> number);

// On one line. Bytes that are not UTF-8, as from a Latin-1 comment, become U+FFFD.
std::string json_text(const Json& value);

void print_json(Console& console, const Json& object);

}  // namespace gpukern
