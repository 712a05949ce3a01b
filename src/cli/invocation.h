#pragma once

#include <string>
#include <utility>
#include <vector>

#include "cli/command.h"
#include "cli/output/console.h"

namespace gpukern {

// What every command is given: the console, and the settings that were typed.
class Invocation {
 public:
  Console console;

  // Returns the options that commands share, which store into this. Each Command says which of them it takes.
  std::vector<Option> options();

  // Returns the settings of the environment, with those that were typed laid over them. Throws an input error for a bad
  // value, or if a setting was typed that the others leave without effect.
  Settings settings() const;

  // Returns the variable and the value of each setting that was typed, for a program that this one starts.
  std::vector<std::pair<const char*, std::string>> typed_variables() const;

 private:
  std::vector<std::pair<std::string, std::string>> typed_settings_;
};

}  // namespace gpukern
