#pragma once

#include <string>
#include <vector>

namespace gpukern {

// The folders that a compile with this NVRTC searches after the -I folders: the headers that are installed beside it,
// and gpukern's standard headers.
std::vector<std::string> find_default_includes(const std::string& library);

// Whether `path` leads into one of those `folders`, whatever links either is named by.
bool lies_in_any(const std::vector<std::string>& folders, const std::string& path);

}  // namespace gpukern
