// A bundle also holds the compiled units of each link, since a cache that imports it finds a link only by way of those.
// Each is a kernel whose name is the link's, then this mark, and then the unit's number. No listing shows them.
#pragma once

#include <string_view>

namespace gpukern {

constexpr std::string_view kUnitMark = " #unit ";

inline bool is_unit(std::string_view name) { return name.find(kUnitMark) != std::string_view::npos; }

// Returns the name of a unit's link. Any other name is returned whole.
inline std::string_view kernel_of(std::string_view name) { return name.substr(0, name.find(kUnitMark)); }

}  // namespace gpukern
