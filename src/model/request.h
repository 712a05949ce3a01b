#pragma once

#include <optional>
#include <string>
#include <string_view>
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

// Marks a request that stands for an application's own call of NVRTC. Its name and options are then the application's
// and not canonical, and gpukern adds nothing that changes the output. Its include_folders are the folders that they
// name as Roots shows them, and its source_folder is the working folder. See spec/call.h.
struct Verbatim {
  bool names_arch = true;     // If not, NVRTC chooses, and the target is nominal.
  std::optional<Output> lto;  // How the target was spelled, if the product is LTO IR. That takes the place of the PTX.
  bool is_debug = false;
  bool masks_name = false;  // A digest in the program's name is replaced by the start of kNameMask.

  static constexpr std::string_view kNameMask = "0ddba110ddba11c0ffeec0ffee5ca1ab1e5ca1ab1edecade0ddba11c0ffeef00d";
  static constexpr std::size_t kShortestMask = 32;

  static auto fields(auto& self) { return std::tie(self.names_arch, self.lto, self.is_debug, self.masks_name); }
};

// Two options that only gpukern reads. Each is followed by the label of an include folder (see Roots), and gives that
// folder the place that -isystem or -idirafter has under nvcc. As options they enter the key and every recording.
constexpr std::string_view kSystemFolderOption = "--system-include=";
constexpr std::string_view kLastFolderOption = "--idirafter=";
// Says that a system folder holds a CUDA toolkit's headers, which may be the compiler's own.
constexpr std::string_view kSystemToolkitOption = "--system-include=toolkit";

// One program for one target, in canonical form: equal meanings are equal values. Folders are absolute.
struct Request {
  std::string program_name;  // A file name, after ./ if it starts with a dash. It enters __FILE__ and symbols.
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
  std::optional<Digest> compiler;     // The identity of the only NVRTC that may build it.

  std::optional<Verbatim> verbatim;

  Origin origin;

  // What a worker needs. See model/key.h for what identifies a request.
  static auto fields(auto& self) {
    return std::tie(self.program_name, self.source, self.headers, self.options, self.name_expressions, self.target,
                    self.default_includes, self.device_only, self.verbatim);
  }
};

}  // namespace gpukern
