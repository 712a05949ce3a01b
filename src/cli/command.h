// The command line as data. The parser, the help, the man pages and the completions all come from it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/settings.h"
#include "base/error.h"
#include "base/strings.h"
#include "ops/selection.h"

namespace gpukern {

class Invocation;

// What a shell may offer for a value or an operand that is partly typed.
struct Suggestions {
  enum class Paths { none, files, folders };

  std::vector<std::string> words;  // Those that do not fit what is typed are dropped later.
  Paths paths = Paths::none;       // The shell lists these itself.
  std::size_t kept = 0;            // A word or path goes after this many typed bytes, as after "sm_80," or "NAME=".
};

// Returns the suggestions for what has been typed. It is called once the takers have had the rest of the line. It may
// throw, and must neither compile nor write.
using Suggester = std::function<Suggestions(const Invocation&, std::string_view typed)>;

// Suggests any file.
Suggestions suggest_files(const Invocation& invocation, std::string_view typed);

// Returns a suggester for one of the words.
Suggester one_of(std::vector<std::string> words);

// Returns a suggester for a list of the words, with commas between them.
Suggester list_of(std::vector<std::string> words);

// Suggests what a value's name in the help tells: paths for FILE, DIR or NAME=FILE, and the words of cold|warm.
Suggestions suggest_by_name(std::string_view value_name, std::string_view typed);

// A taker is called with each value of its option, in the order typed. A switch gives "1".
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

struct Command;

// One of gpukern's own options, or a command's operands.
struct Option {
  std::string names;       // They are written as in "-o,--output".
  std::string value_name;  // This is empty for a switch.
  std::string help;
  Taker take;
  std::string group = "Options";  // The help lists the option under this heading.
  ops::Repeats repeats = ops::Repeats::never;
  Suggester suggest;  // If this is not set, suggest_by_name() goes by `value_name`.

  // `variable` names the environment variable that sets the option too, if any. The other two are only for the options
  // that commands share.
  std::string variable;
  bool may_be_empty = false;
  std::function<bool(const Command&)> is_used_by = [](const Command& /*command*/) { return true; };

  // Returns "--output" for "-o,--output".
  std::string_view long_name() const { return std::string_view(names).substr(names.rfind(',') + 1); }
};

// A command, with its help, its options, and what it does.
struct Command {
  std::string name;
  std::string summary;
  std::vector<std::string> notes;  // Each is a paragraph of the help.
  std::vector<std::string> examples;

  Option operands;  // None are allowed unless this has a taker.
  std::vector<Option> options;
  Taker take_compiler_word;  // If this is set, the options of NVRTC and nvcc are accepted, and their words come here.
  bool runs_a_program = false;  // Every word from the first operand on is an operand, whatever it looks like.

  // These say which of the shared options the command has a use for. The parser refuses the others.
  unsigned settings = SettingTopic::all;
  bool has_json = true;
  bool has_verbose = true;

  // A command has either subcommands or `run`, which returns the exit code and keeps alive what the takers store in.
  std::vector<Command> subcommands;
  std::function<int()> run;

  void add_options(std::vector<Option> more);

  // Sets the suggester of the option that has these names. The command must have that option.
  void suggest(std::string_view option_names, Suggester suggester);

  // Returns null if there is none of that name.
  const Command* subcommand(std::string_view word) const;
  std::vector<std::string> subcommand_names() const;
};

// Returns the error that a taker throws for a value that it cannot use.
inline Error bad_value(const std::string& option, const std::string& value, const std::string& fix) {
  return {ErrorKind::input, option + " cannot be '" + value + "'", fix};
}

// Returns a taker that reads a list with commas, and keeps each item once.
template <typename T>
Taker store_each(std::vector<T>& items, std::vector<T> (*parse)(const std::string&)) {
  return [&items, parse](const std::string& list) {
    for (const std::string_view word : split(list, ",")) {
      for (const T& item : parse(lower_case(trim(word)))) {
        if (std::ranges::count(items, item) == 0) items.push_back(item);
      }
    }
  };
}

// Returns a taker that reads a whole number from 0 to 10^9. Its error names `option`.
template <typename T>
Taker store_count(T& count, const char* option) {
  return [&count, option](const std::string& text) {
    const auto number = parse_integer(trim(text));
    if (!number || *number < 0 || *number > 1'000'000'000)
      throw bad_value(option, text, "write a whole number from 0 to 10^9");
    count = static_cast<T>(*number);
  };
}

}  // namespace gpukern
