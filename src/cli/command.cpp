#include "cli/command.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <stdexcept>

#include "base/strings.h"

namespace gpukern {

Suggestions suggest_files(const Invocation& /*invocation*/, std::string_view /*typed*/) {
  return {.paths = Suggestions::Paths::files};
}

Suggester one_of(std::vector<std::string> words) {
  return [words = std::move(words)](const Invocation&, std::string_view) { return Suggestions{words}; };
}

Suggester list_of(std::vector<std::string> words) {
  return [words = std::move(words)](const Invocation&, std::string_view typed) {
    Suggestions rest{.words = words, .kept = typed.rfind(',') + 1};
    for (const std::string_view earlier : split(typed.substr(0, rest.kept), ",")) std::erase(rest.words, earlier);
    return rest;
  };
}

Suggestions suggest_by_name(std::string_view value_name, std::string_view typed) {
  Suggestions suggestions;
  if (contains(value_name, "=")) {
    if (!contains(typed, "=")) return {};
    suggestions.kept = typed.find('=') + 1;
  } else if (contains(value_name, ":")) {
    suggestions.kept = typed.rfind(':') + 1;
  }
  for (const std::string_view choice : split(value_name, "|")) {
    if (choice == lower_case(choice)) {
      suggestions.words.emplace_back(choice);
    } else if (contains(choice, "FILE") || contains(choice, "PATH") || contains(choice, ".")) {
      suggestions.paths = Suggestions::Paths::files;
    } else if (contains(choice, "DIR") || choice == "OLD=NEW") {
      suggestions.paths = Suggestions::Paths::folders;
    }
  }
  return suggestions;
}

void Command::add_options(std::vector<Option> more) { std::ranges::move(more, std::back_inserter(options)); }

void Command::suggest(std::string_view option_names, Suggester suggester) {
  const auto option = std::ranges::find(options, option_names, &Option::names);
  if (option == options.end()) throw std::logic_error(name + " has no option " + std::string(option_names));
  option->suggest = std::move(suggester);
}

const Command* Command::subcommand(std::string_view word) const {
  const auto found = std::ranges::find(subcommands, word, &Command::name);
  return found != subcommands.end() ? &*found : nullptr;
}

std::vector<std::string> Command::subcommand_names() const {
  std::vector<std::string> names;
  std::ranges::transform(subcommands, std::back_inserter(names), &Command::name);
  return names;
}

}  // namespace gpukern
