// The files of src/kernels, which are built into the library. They have paths like any other, below a folder that is on
// no disk.
#pragma once

#include <span>
#include <string_view>

namespace gpukern {

constexpr std::string_view kEmbeddedFolder = "/.gpukern/builtin";

// This is a view of the embedded "include" folder that shows only the headers that replace the CUDA Toolkit's own. With
// it, a run can search those ahead of the user's system folders, and the standard headers after them.
constexpr std::string_view kToolkitReplacements = "/.gpukern/builtin/include/toolkit";

struct EmbeddedFile {
  std::string_view name;  // This is relative to src/kernels.
  std::string_view content;
};

// Returns every embedded file, sorted by name. cmake/Embed.cmake generates the definition.
std::span<const EmbeddedFile> embedded_files();

bool is_embedded_path(std::string_view path);

// Returns the embedded file at `path`, which starts with kEmbeddedFolder. Returns null if there is none.
const EmbeddedFile* find_embedded(std::string_view path);

}  // namespace gpukern
