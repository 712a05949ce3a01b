// Paths as text. Nothing here folds "..": after a symbolic link, that would name another file.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpukern {

// `path` below `folder`, or `path` itself if it is absolute or `folder` is empty.
std::string join_path(std::string_view folder, std::string_view path);

// All before the last slash; empty for a bare name.
std::string folder_of(std::string_view path);
std::string file_name_of(std::string_view path);

// The file name without its last extension, and that extension in lower case, with its dot.
std::string stem_of(std::string_view path);
std::string extension_of(std::string_view path);

// What follows `folder` in `path`, if `path` is that folder or is spelled as lying below it.
std::optional<std::string_view> path_below(std::string_view folder, std::string_view path);

// `path` from the root, without "." components or repeated slashes.
std::string absolute_path(std::string_view path);

// `path` with every link resolved, if it exists.
std::optional<std::string> resolved_path(const std::string& path);

// `path` as a person would type it: relative if it is below the working folder.
std::string display_path(std::string_view path);

// The paths below `folder` that match a shell pattern, with higher version numbers first.
std::vector<std::string> matching_paths(std::string_view folder, std::string_view pattern);

}  // namespace gpukern
