// The command line as data. Only cli/parser.cpp knows how it is parsed.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace gpukern {

// Called with each value, in the order typed. A switch gives "1".
using Taker = std::function<void(const std::string&)>;

inline Taker store_in(std::string& place) {
  return [&place](const std::string& value) { place = value; };
}

inline Taker store_in(std::vector<std::string>& list) {
  return [&list](const std::string& value) { list.push_back(value); };
}

inline Taker store_in(bool& flag) {
  return [&flag](const std::string& /*value*/) { flag = true; };
}

struct Option {
  std::string names;       // "-o,--output"
  std::string value_name;  // Empty for a switch.
  std::string help;
  Taker take;
  std::string group = "Options";
};

struct Command {
  std::string name;
  std::string summary;
  std::string examples;

  Option operands;  // None are allowed unless it has a taker.
  std::vector<Option> options;
  Taker take_compiler_word;     // If set, the options of NVRTC and nvcc are accepted, and their words come here.
  bool runs_a_program = false;  // Every word from the first operand on is an operand, whatever it looks like.

  // A command has one or the other. `run` returns the exit code, and keeps alive what the takers store in.
  std::vector<Command> subcommands;
  std::function<int()> run;

  void add_options(const std::vector<Option>& more) { options.insert(options.end(), more.begin(), more.end()); }
};

}  // namespace gpukern
