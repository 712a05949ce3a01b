#include "cli/words.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/own_options.h"
#include "spec/option_table.h"
#include "spec/option_words.h"
#include "spec/unknown_words.h"
#include "util/strings.h"

namespace gpukern {
namespace {

// The paths of the commands from `command` down that `is_wanted`.
std::vector<std::string> paths_where(const Command& command, const std::string& path,
                                     const std::function<bool(const Command&)>& is_wanted) {
  std::vector<std::string> paths;
  if (is_wanted(command)) paths.push_back("`" + path + "`");
  for (const Command& below : command.subcommands)
    std::ranges::move(paths_where(below, path + " " + below.name, is_wanted), std::back_inserter(paths));
  return paths;
}

class Chooser {
 public:
  Chooser(const Command& root, const std::vector<Option>& common, std::vector<std::string> words)
      : root_(root), chosen_{&root, root.name}, words_(std::move(words)) {
    own_.add(common);
  }

  ChosenCommand choose() {
    descend();
    own_.add(chosen_.command->options);
    if (chosen_.command->runs_a_program) take_program();
    if (chosen_.command->take_compiler_word) words_ = with_options_files_read(words_, "");
    sort_words();
    return std::move(chosen_);
  }

 private:
  // Moves down to the command that the first operands name, and removes those.
  void descend() {
    for (std::size_t i = 0; i < words_.size() && !chosen_.command->subcommands.empty();) {
      if (words_[i] == "help" || words_[i] == "version") words_[i].insert(0, "--");
      if (looks_like_option(words_[i])) {
        i += std::max(1, own_.length_of(words_[i]));
        continue;
      }
      const Command* const named = chosen_.command->subcommand(words_[i]);
      if (named == nullptr) {
        const bool may_be_value = i > 0 && looks_like_option(words_[i - 1]) && !own_.match(words_[i - 1]);
        throw may_be_value && words_[i - 1] != "--" ? unknown_option(words_[i - 1]) : unknown_command(words_[i]);
      }
      chosen_.command = named;
      chosen_.path += " " + named->name;
      words_.erase(words_.begin() + static_cast<std::ptrdiff_t>(i));
    }
  }

  // Gives the command every word from the first operand or "--" on, and removes those.
  void take_program() {
    std::size_t start = 0;
    while (start < words_.size() && words_[start] != "--" && looks_like_option(words_[start])) {
      start += std::max(1, own_.length_of(words_[start]));
    }
    if (start >= words_.size()) return;
    for (std::size_t i = start + (words_[start] == "--" ? 1 : 0); i < words_.size(); ++i)
      chosen_.command->operands.take(words_[i]);
    words_.resize(start);
  }

  // Hands the compiler's words to the command, and keeps the rest for the parser.
  void sort_words() {
    const bool forwards = chosen_.command->take_compiler_word && forwards_unknown_options(words_);
    std::vector<std::string> forwarded;  // nvcc puts them after the other words for the host compiler.
    for (auto word = words_.begin(); word != words_.end();) {
      const auto left = static_cast<int>(words_.end() - word);
      int length = *word == "--" ? left : looks_like_option(*word) ? own_.length_of(*word) : 1;
      Taker take = store_in(chosen_.words);
      if (auto option = length == 0 && forwards ? as_forwarded(*word) : std::nullopt) {
        forwarded.push_back(std::move(*option));
        ++word;
        continue;
      }
      if (length == 0) {
        const auto match = match_option(*word);
        if (!match || !chosen_.command->take_compiler_word) throw unknown_option(*word);
        length = match->needs_next_word() ? 2 : 1;
        take = chosen_.command->take_compiler_word;
      }
      if (length > left) throw Error(ErrorKind::input, *word + " needs a value", "write one after it");
      if (has_empty_value(*word)) {
        // Given "--output=", as from an empty variable, the parser would take the next word for the value.
        take(word->substr(0, word->size() - 1));
        word->clear();
      }
      for (; length > 0; --length) take(*word++);
    }
    for (const std::string& option : forwarded) chosen_.command->take_compiler_word(option);
  }

  bool has_empty_value(const std::string& word) const {
    const auto own = own_.match(word);
    return own && own->value == "";
  }

  Error unknown_command(const std::string& word) const {
    const std::vector<std::string> names = chosen_.command->subcommand_names();
    const auto elsewhere = paths_where(root_, root_.name, [&](const Command& other) { return other.name == word; });
    if (elsewhere.empty() || word == root_.name)
      return unknown_word("command", word, names, "choose from " + join(names, ", "));
    return unknown_word("command", word, {}, fmt::format("did you mean {}?", join(elsewhere, " or ")));
  }

  Error unknown_option(const std::string& word) const {
    const auto takes_it = [&](const Command& other) {
      OwnOptions its;
      its.add(other.options);
      return its.match(word) || (other.take_compiler_word && match_option(word));
    };
    const bool is_slip = own_.match("-" + word).has_value();
    if (const auto owners = paths_where(root_, root_.name, takes_it); !owners.empty() && !is_slip)
      return unknown_word("option", word, {}, "it goes after " + join(owners, " or "));
    if (chosen_.command->take_compiler_word) return unknown_compiler_option(word, own_.spellings());
    return unknown_word("option", word, own_.spellings(), fmt::format("see `{} --help`", chosen_.path));
  }

  const Command& root_;
  ChosenCommand chosen_;
  std::vector<std::string> words_;
  OwnOptions own_;
};

}  // namespace

ChosenCommand choose_command(const Command& root, const std::vector<Option>& common, std::vector<std::string> words) {
  return Chooser(root, common, std::move(words)).choose();
}

}  // namespace gpukern
