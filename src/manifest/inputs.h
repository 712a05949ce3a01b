// Turns the inputs and options of a command line into families.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "manifest/family.h"

namespace gpukern {

// What a command line says to compile, as it was typed.
struct InputOptions {
  std::vector<std::string> inputs;   // Each is a file, "-" or builtin:NAME.
  std::vector<std::string> kernels;  // If there are any, only these kernels are taken.

  std::vector<std::string> set;          // Each is KEY=VALUE.
  std::vector<std::string> each;         // Each is KEY=a,b,c.
  std::vector<std::string> each_define;  // Each is NAME=a,b,c.
  std::vector<std::string> headers;      // Each is NAME=FILE.
  std::vector<std::string> names;
  std::vector<std::string> options;      // These are the compiler's options, -D and -I among them.
  std::vector<std::string> folder_maps;  // Each is OLD=NEW. They are only for recordings.
  std::string opt;
  bool no_default_includes = false;
  bool device_only = false;
  VirtualArchs virtual_archs;

  bool link = false;  // The inputs are the units of one program.
  bool lto = false;
  std::vector<std::string> link_options;
};

// Reads the source files, manifests and built-in kernels, and lays the rest of the command line over each of their
// families. Throws an input error for a mistake, and for an input of any other kind.
std::vector<Family> read_inputs(const InputOptions& inputs);

// Returns the built-in kernels, from the embedded manifests of the folder `kernels`.
std::vector<Family> builtin_families();

// Returns the parameters that --each, --each-define and --set give.
std::vector<Parameter> typed_parameters(const InputOptions& inputs);

// Splits the value of the option `flag` at its first "=". Throws an input error if it has no "=" or no name. The error
// shows `form`, such as "KEY=VALUE", as the right way to write it.
std::pair<std::string, std::string> split_assignment(const std::string& text, std::string_view flag,
                                                     std::string_view form);

// Returns whether any option changes how the code is compiled, as opposed to choosing inputs, kernels or values.
bool changes_the_compile(const InputOptions& inputs);

}  // namespace gpukern
