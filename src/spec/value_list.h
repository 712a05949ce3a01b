#pragma once

#include <string_view>
#include <vector>

namespace gpukern {

// Cuts the `a,b,c` of --each at its commas, and trims the values. A comma in brackets, in quotes or among a template's
// arguments belongs to its value, as in `{1,2},{3,4}` or `pair<int,int>,float`, unless they do not balance.
std::vector<std::string_view> split_value_list(std::string_view text);

}  // namespace gpukern
