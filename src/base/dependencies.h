// What a run asked of the file system, and the answers that it got. A cached output is valid while they all still hold.
#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "base/digest.h"

namespace gpukern {

// The numbers are in stored files.
enum class PathKind {
  missing,
  folder,
  file,
  unusable,  // It is a FIFO, a device, or something that may not be read. No stored run has met one.
  alias,     // It is the name of an input, which on disk leads to the same file as another name. See find_aliases().
  variable,  // It is no path, but the name of an environment variable that the tool asked for and did not get.
  mark,      // It asks nothing. See is_marked().
};

// One question that a run put to the file system, with the answer.
struct Dependency {
  std::string path;  // It is portable; see Roots.
  PathKind kind = PathKind::missing;

  // The digest is for a file. `#pragma once` goes by inode, so two names for one file differ from two equal files.
  // `identity` therefore numbers the distinct files in the order in which the run met them. For a tool that tells
  // folders apart in the same way, it also numbers those, from 1.
  Digest digest;
  std::uint32_t identity = 0;

  bool operator==(const Dependency&) const = default;
  static auto fields(auto& self) { return std::tie(self.path, self.kind, self.digest, self.identity); }
};

using Dependencies = std::vector<Dependency>;

// How a tool reads a header with a byte-order mark, or with lines that end in CR alone.
enum class Reading {
  forgiving,  // It reads the header as the clean text.
  exact,      // It would not, so such a header never matches the clean text.
};

// The first release of gpukern stored some wrong outputs, under keys that its right ones share. Later releases end each
// list with a mark. An output whose list has none is served only after Tool::vet() has passed it.
inline bool is_marked(const Dependencies& dependencies) {
  return !dependencies.empty() && dependencies.back().kind == PathKind::mark;
}

inline Dependencies marked(Dependencies dependencies) {
  dependencies.push_back({.kind = PathKind::mark});
  return dependencies;
}

}  // namespace gpukern
