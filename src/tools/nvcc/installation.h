// What gpukern knows about one nvcc together with one host compiler.
#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "base/digest.h"
#include "base/toolchain.h"
#include "cache/dependencies/file_system.h"

namespace gpukern::nvcc {

constexpr const char* kHowToReinstall = "reinstall nvcc and its host compiler, or name others with --nvcc and -ccbin";

// One file that takes part in every compile, such as the assembler or the host's preprocessor. It may also be a folder
// in which a compiler chooses among its parts, or a file that would take part if it existed.
struct Part {
  std::string path;
  Stamp stamp;
  bool is_settled = false;  // Any later edit is sure to change the stamp.
  Digest digest;

  // Reads all of it. NVIDIA's programs have no build ids.
  static Part at(const std::string& path);

  // Returns whether it still has its digest, and brings its stamp up to date. It reads nothing while the stamp holds.
  bool is_unchanged();

  bool operator==(const Part&) const = default;
  static auto fields(auto& self) { return std::tie(self.path, self.stamp, self.is_settled, self.digest); }
};

// What only running the two programs can tell. The cache keeps it as a note, which holds while its parts are unchanged.
struct Survey {
  int release = 0;
  std::vector<int> archs;
  std::vector<std::string> include_folders;  // These are spelled as the programs spell them, and need not exist.
  Digest host_macros;                        // This covers what a script around the host compiler adds.
  std::vector<Part> parts;                   // The first is nvcc.

  static auto fields(auto& self) {
    return std::tie(self.release, self.archs, self.include_folders, self.host_macros, self.parts);
  }
};

// What a worker must be told, since it has no environment. These are its arguments, after "survey" or "compile".
struct Setup {
  std::string nvcc;
  std::string host_compiler;
  std::string library_path;  // A compiler from a cluster's modules needs LD_LIBRARY_PATH in order to start.
  std::string temporary_folder;

  std::vector<std::string> arguments() const { return {nvcc, host_compiler, library_path, temporary_folder}; }
};

// Returns the folder that holds gpukern's device headers, in its folder `gpukern`.
std::string device_headers_folder();

Toolchain toolchain_of(const Setup& setup, const Survey& survey);

// Returns the path of the host compiler that nvcc would run for a value of -ccbin, which may be empty. Returns nothing
// if there is none.
std::optional<std::string> find_host_compiler(const std::string& named, const std::string& nvcc);

}  // namespace gpukern::nvcc
