// The files of kernels/, built into the library. They have paths like any other, below a folder that is on no disk.
#pragma once

#include <span>
#include <string_view>

namespace gpukern {

constexpr std::string_view kEmbeddedFolder = "/.gpukern/builtin";

// A view of the "include" folder that shows only the headers that replace the CUDA Toolkit's own. With it, a compile
// can search those ahead of the user's system folders, and the standard headers after them.
constexpr std::string_view kToolkitReplacements = "/.gpukern/builtin/include/toolkit";

struct EmbeddedFile {
  std::string_view name;  // Relative to kernels/.
  std::string_view content;
};

// Sorted by name. Defined by cmake/Embed.cmake.
std::span<const EmbeddedFile> embedded_files();

bool is_embedded_path(std::string_view path);

// The file at `path`, which starts with kEmbeddedFolder; null if there is none.
const EmbeddedFile* find_embedded(std::string_view path);

}  // namespace gpukern
