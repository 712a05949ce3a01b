#pragma once

#include <string>
#include <utility>
#include <vector>

#include "cli/command.h"
#include "cli/console.h"
#include "engine/backend.h"

namespace gpukern {

// What every command is given: the console, and the settings that were typed.
class Invocation {
 public:
  Console console;

  // The options that every command takes.
  std::vector<Option> options();

  // The command line over the environment. Throws an input error.
  Settings settings() const;

  // Sets the variable of each setting that was typed, for a program that this one starts.
  void export_settings() const;

  // One whose warnings go to the console.
  Backend backend(Settings chosen);
  Backend backend() { return backend(settings()); }

 private:
  std::vector<std::pair<std::string, std::string>> typed_settings_;
};

}  // namespace gpukern
