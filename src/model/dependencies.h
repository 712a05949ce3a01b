#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "util/digest.h"

namespace gpukern {

// The numbers are in stored files.
enum class PathKind {
  missing,
  folder,
  file,
  unusable,  // A FIFO, a device, or something that may not be read. No stored compile has met one.
  alias,     // The name of an in-memory text, which on disk leads to the same file as another name. See deps/aliases.h.
  variable,  // No path, but the name of an environment variable that the compiler asked for and did not get.
  mark,      // Nothing was asked. It ends every list but those that the first release stored; see engine/vetting.h.
};

// One question that a compile put to the file system, and the answer.
struct Dependency {
  std::string path;  // Portable; see Roots.
  PathKind kind = PathKind::missing;

  // For a file. `#pragma once` goes by inode, so two names for one file differ from two equal files: `identity` numbers
  // the distinct files in the order in which they were met.
  Digest digest;
  std::uint32_t identity = 0;

  bool operator==(const Dependency&) const = default;
  static auto fields(auto& self) { return std::tie(self.path, self.kind, self.digest, self.identity); }
};

using Dependencies = std::vector<Dependency>;

}  // namespace gpukern
