#include "cli/words.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "spec/option_table.h"
#include "util/error.h"
#include "util/strings.h"

namespace gpukern {
namespace {

// For each spelling, whether it takes a value.
using Spellings = std::map<std::string, bool, std::less<>>;

void add_spellings(Spellings& spellings, const std::vector<Option>& options) {
  for (const Option& option : options) {
    for (const std::string_view name : split(option.names, ",")) spellings.emplace(name, !option.value_name.empty());
  }
}

bool is_option(const std::string& word) { return word.size() > 1 && word[0] == '-'; }

// How many words the option at `word` takes up, itself included; 0 if it is not one of these.
int own_length(const Spellings& spellings, const std::string& word) {
  if (const auto whole = spellings.find(word); whole != spellings.end()) return whole->second ? 2 : 1;
  const auto head = spellings.find(word.starts_with("--") ? split(word, "=").front() : word.substr(0, 2));
  if (head == spellings.end()) return 0;
  // -j4 and -qv are ours, but -opt-info is NVRTC's.
  return word.starts_with("--") ? static_cast<int>(head->second) : static_cast<int>(!match_option(word));
}

Error unknown(std::string_view what, const std::string& word, const std::vector<std::string>& choices,
              const std::string& otherwise) {
  const auto similar = nearest(split(word, "=").front(), choices);
  return {ErrorKind::input, fmt::format("unknown {} '{}'", what, word),
          similar ? fmt::format("did you mean {}?", *similar) : otherwise};
}

Error unknown_option(const ChosenCommand& chosen, const Spellings& own, const std::string& word) {
  std::vector<std::string> choices;
  std::string otherwise = fmt::format("see `{} --help`", chosen.path);
  for (const auto& spelling : own) choices.push_back(spelling.first);
  if (chosen.command->take_compiler_word) {
    std::ranges::copy(option_spellings(), std::back_inserter(choices));
    otherwise += fmt::format("; if your NVRTC knows it, pass it as --nvrtc-option={}", word);
  }
  return unknown("option", word, choices, otherwise);
}

// Moves down to the command that the first operands name, and removes those.
void descend(ChosenCommand& chosen, const Spellings& common, std::vector<std::string>& words) {
  for (std::size_t i = 0; i < words.size() && !chosen.command->subcommands.empty();) {
    if (is_option(words[i])) {
      i += std::max(1, own_length(common, words[i]));
      continue;
    }
    const std::vector<Command>& choices = chosen.command->subcommands;
    const auto named = std::ranges::find(choices, words[i], &Command::name);
    if (named == choices.end()) {
      std::vector<std::string> names;
      std::ranges::transform(choices, std::back_inserter(names), &Command::name);
      throw unknown("command", words[i], names, "choose from " + join(names, ", "));
    }
    chosen.command = &*named;
    chosen.path += " " + named->name;
    words.erase(words.begin() + static_cast<std::ptrdiff_t>(i));
  }
}

// Gives the command every word from the first operand or "--" on, and removes those.
void take_program(const Command& command, const Spellings& own, std::vector<std::string>& words) {
  std::size_t start = 0;
  while (start < words.size() && words[start] != "--" && is_option(words[start])) {
    start += std::max(1, own_length(own, words[start]));
  }
  if (start >= words.size()) return;
  for (std::size_t i = start + (words[start] == "--" ? 1 : 0); i < words.size(); ++i) command.operands.take(words[i]);
  words.resize(start);
}

}  // namespace

ChosenCommand choose_command(const Command& root, const std::vector<Option>& common, std::vector<std::string> words) {
  Spellings own{{"-h", false}, {"--help", false}, {"--version", false}};
  add_spellings(own, common);
  ChosenCommand chosen{&root, root.name};
  descend(chosen, own, words);
  add_spellings(own, chosen.command->options);
  if (chosen.command->runs_a_program) take_program(*chosen.command, own, words);

  for (auto word = words.begin(); word != words.end();) {
    const auto left = static_cast<int>(words.end() - word);
    int length = *word == "--" ? left : is_option(*word) ? own_length(own, *word) : 1;
    Taker take = store_in(chosen.words);
    if (length == 0) {
      const auto match = match_option(*word);
      if (!match || !chosen.command->take_compiler_word) throw unknown_option(chosen, own, *word);
      length = match->needs_next_word() ? 2 : 1;
      take = chosen.command->take_compiler_word;
    }
    if (length > left) throw Error(ErrorKind::input, *word + " needs a value", "write one after it");
    for (; length > 0; --length) take(*word++);
  }
  return chosen;
}

}  // namespace gpukern
