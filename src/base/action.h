// An action is one run of a tool, described completely enough to be cached.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "base/digest.h"
#include "base/target.h"
#include "base/toolchain.h"

namespace gpukern {

// Each parameter of a variant with its value, in the order of their declaration.
using Params = std::vector<std::pair<std::string, std::string>>;

// A file that the tool is given from memory.
struct InputFile {
  std::string name;
  std::string content;

  static auto fields(auto& self) { return std::tie(self.name, self.content); }
};

// A header that is read before the program. If it has no folder, the tool searches for it like any other.
struct ForcedInclude {
  std::string folder;
  std::string name;

  static auto fields(auto& self) { return std::tie(self.folder, self.name); }
};

// A file of the user's from which part of an action was made.
struct OriginFile {
  std::string name;  // The tool calls it this.
  std::string path;  // The user calls it this.
  Digest unfilled;   // This is the digest of its text before the placeholders were filled.
  std::string filled;
  std::vector<std::uint32_t> added_lines;  // These lines of `filled` began inside a value. They ascend.

  // Returns the line of the user's file from which a line of the filled text came. Both count from 1.
  std::uint32_t original_line(std::uint32_t filled_line) const;
};

// Where an action came from. It is only for speaking to the user: none of it enters a key or changes an output.
struct Origin {
  std::string name;
  Params params;
  std::vector<OriginFile> files;

  // Returns the paths of the files that have one.
  std::vector<std::string> paths() const;
};

// One run of a tool. Its folders are absolute. The files in them are not part of the action: the run reports which it
// read, and those become the dependencies of its outcome.
struct Action {
  std::string tool;                  // This is an id from tools/toolbox.cpp.
  std::vector<InputFile> inputs;     // The first is the program. An #include finds the others before any file on disk.
  std::vector<std::string> options;  // Only the tool reads these.
  std::vector<std::string> name_expressions;  // The outcome gives the symbol of each.
  Target target;

  std::string source_folder;
  std::vector<std::string> include_folders;
  std::vector<ForcedInclude> forced_includes;
  bool default_includes = true;  // The toolchain's own include folders are searched too.

  bool embeds_paths = false;    // The output holds the real folders, as debug information does.
  bool uses_own_files = false;  // The options make the tool read or write files that nothing tracks.

  // The tool's program is to run this other one, such as a host compiler, unless the settings name another. It is never
  // stored, so that no stored file can choose what is run.
  std::string helper_program;

  int newest_release = kAnyRelease;  // The driver could not load the output of a later toolchain.
  std::optional<Digest> toolchain;   // If this is set, only the toolchain with this identity may run the action.

  Origin origin;

  const InputFile& program() const { return inputs.front(); }
  std::span<const InputFile> headers() const { return std::span(inputs).subspan(1); }

  // A worker needs only these.
  static auto fields(auto& self) {
    return std::tie(self.tool, self.inputs, self.options, self.name_expressions, self.target, self.forced_includes,
                    self.default_includes);
  }
};

// Returns a label such as "buckets[W=4, THREADS=512]". It has one line, and long values are cut short.
std::string variant_label(const std::string& name, const Params& params);

// Returns a value as a label shows it: valid UTF-8, on one line. Of a long value it keeps the two ends and adds a
// digest of the whole, so that different values do not look alike.
std::string abbreviated(const std::string& value);

}  // namespace gpukern
