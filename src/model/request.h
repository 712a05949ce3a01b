#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "model/origin.h"
#include "model/release.h"
#include "model/target.h"

namespace gpukern {

// An in-memory header, which `#include` finds before any file.
struct Header {
  std::string name;
  std::string text;

  static auto fields(auto& self) { return std::tie(self.name, self.text); }
};

// A header that is read before the source. With no folder, it is searched for like any other.
struct ForcedInclude {
  std::string folder;
  std::string name;

  static auto fields(auto& self) { return std::tie(self.folder, self.name); }
};

// One program for one target, in canonical form: equal meanings are equal values. Folders are absolute.
struct Request {
  std::string program_name;  // A file name with no folder. It enters __FILE__ and internal symbols.
  std::string source;
  std::vector<Header> headers;
  std::vector<std::string> options;  // For NVRTC; those that name folders or the target are not among them.
  std::vector<std::string> name_expressions;
  Target target;

  std::string source_folder;
  std::vector<std::string> include_folders;
  std::vector<ForcedInclude> forced_includes;
  bool default_includes = true;
  bool device_only = false;  // Host code is taken out before it is compiled.

  bool embeds_paths = false;    // The options ask for debug information, which holds the real folders.
  bool uses_own_files = false;  // The options make NVRTC keep files of its own, which a hit could not stand in for.

  int newest_compiler = kAnyRelease;  // Code from a later release would not load.

  Origin origin;

  // What a worker needs. See model/key.h for what identifies a request.
  static auto fields(auto& self) {
    return std::tie(self.program_name, self.source, self.headers, self.options, self.name_expressions, self.target,
                    self.default_includes, self.device_only);
  }
};

}  // namespace gpukern
