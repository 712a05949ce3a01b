// NVRTC takes two headers for one if their paths are equal once ".." is folded as text, even where a link makes them
// two files. The names that it was given for the folders then decide what is compiled.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/dependencies.h"
#include "base/roots.h"

namespace gpukern::nvrtc {

// Checks whether that folding can have confused the files that one compile read. The arguments must outlive it.
class Folding {
 public:
  Folding(const Dependencies& dependencies, const Roots& roots);

  // Returns the real paths of two different files that meet under the names that NVRTC was shown and not under their
  // real ones, or the other way round. If there are none, showing it those names changed nothing.
  std::optional<std::pair<std::string, std::string>> find_confusion() const;

  // Returns the real path of a header that NVRTC may take for another, because a link comes before a ".." in it. Which
  // one wins then depends even on how the program's working folder is spelled.
  std::optional<std::string> find_misleading_path() const;

 private:
  struct NamedFile {
    std::string portable_path;
    std::size_t identity;
  };

  const Roots& roots_;
  std::vector<NamedFile> files_;  // This is empty if no path has a "..".
};

}  // namespace gpukern::nvrtc
