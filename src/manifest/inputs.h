#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "manifest/family.h"

namespace gpukern {

// What a command line says to compile, as it was typed.
struct InputOptions {
  std::vector<std::string> inputs;   // Source files, "-", manifests and builtin:NAME.
  std::vector<std::string> kernels;  // If any, only these.

  std::vector<std::string> set;          // KEY=VALUE
  std::vector<std::string> each;         // KEY=a,b,c
  std::vector<std::string> each_define;  // NAME=a,b,c
  std::vector<std::string> headers;      // NAME=FILE
  std::vector<std::string> names;
  std::vector<std::string> options;      // The compiler's, -D and -I among them.
  std::vector<std::string> folder_maps;  // OLD=NEW, for recordings.
  std::string opt;
  bool no_default_includes = false;
  bool device_only = false;
};

// Reads the inputs, and lays the rest of the command line over each. Throws an input error.
std::vector<Family> read_inputs(const InputOptions& inputs);

// The kernels of the manifests in kernels/.
std::vector<Family> builtin_families();

// Those of --each, --each-define and --set.
std::vector<Parameter> typed_parameters(const InputOptions& inputs);

// The two sides of a value such as KEY=VALUE, which is its `form`. Throws an input error that names `flag`.
std::pair<std::string, std::string> split_assignment(const std::string& text, std::string_view flag,
                                                     std::string_view form);

// Whether anything is given beyond inputs, kernels and values.
bool changes_the_compile(const InputOptions& inputs);

}  // namespace gpukern
