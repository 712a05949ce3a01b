#include "base/embedded.h"

#include <algorithm>

#include "base/paths.h"

namespace gpukern {

bool is_embedded_path(std::string_view path) { return path_below(kEmbeddedFolder, path).has_value(); }

const EmbeddedFile* find_embedded(std::string_view path) {
  if (const auto replaced = path_below(kToolkitReplacements, path)) {
    const bool is_of_toolkit = replaced->starts_with("cuda") || replaced->starts_with("cooperative_groups");
    return is_of_toolkit ? find_embedded(join_path(folder_of(kToolkitReplacements), *replaced)) : nullptr;
  }
  const auto name = path_below(kEmbeddedFolder, path);
  if (!name) return nullptr;
  const auto files = embedded_files();
  const auto found = std::ranges::lower_bound(files, *name, {}, &EmbeddedFile::name);
  return found != files.end() && found->name == *name ? &*found : nullptr;
}

}  // namespace gpukern
