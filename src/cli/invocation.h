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

  // The options that commands share. cli/option_rules.h tells which of them each command takes.
  std::vector<Option> options();

  // The command line over the environment. Throws an input error for a bad value, or if a setting was typed that the
  // others leave without effect.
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
