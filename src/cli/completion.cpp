#include "cli/completion.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/strings.h"
#include "cli/commands/suggestions.h"
#include "cli/own_options.h"

namespace gpukern {
namespace {

constexpr const char* kNames = "names\n";
constexpr const char* kNothing = "none\n\n";

// A terminal would obey these, and a line feed would end the word.
bool has_control_characters(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char character) { return character < ' ' || character == 0x7f; });
}

// Walks a line as the parser would, but passes over each mistake, and notes what belongs in one place of it.
class Completer {
 public:
  Completer(const Command& root, const std::vector<Option>& common, std::vector<std::string> words, std::size_t place)
      : command_(&root), words_(std::move(words)), place_(place) {
    own_.add(common);
    for (std::size_t i = 0; i < words_.size() && !program_start_; ++i) {
      const bool is_option = !options_ended_ && (looks_like_option(words_[i]) || (i == place_ && words_[i] == "-"));
      if (is_option) {
        i += read_option(i);
      } else {
        read_operand(i);
      }
    }
  }

  std::string answer(const Invocation& invocation) const {
    if (program_start_ && *program_start_ <= place_) return fmt::format("program\n{}\n", *program_start_);
    if (!suggest_) return kNames;
    const std::string_view word = words_[place_];
    const Suggestions suggestions = suggest_(invocation, word.substr(value_start_));
    const std::string_view kept = word.substr(0, value_start_ + suggestions.kept);
    if (has_control_characters(kept)) return kNothing;

    constexpr std::array paths{"none", "files", "folders"};
    std::string text = fmt::format("{}\n{}\n", paths[static_cast<std::size_t>(suggestions.paths)], kept);
    for (const std::string& suggested : suggestions.words) {
      if (suggested.starts_with(word.substr(kept.size())) && !suggested.empty() && !has_control_characters(suggested))
        text += suggested + "\n";
    }
    return text;
  }

 private:
  // Returns how many further words belong to it.
  std::size_t read_option(std::size_t i) {
    const std::string& word = words_[i];
    if (word == "--") {
      options_ended_ = i != place_;
    } else if (const auto own = own_.match(word)) {
      const Option& option = *own->option;
      const auto by_name = [&option](const Invocation&, std::string_view typed) {
        return suggest_by_name(option.value_name, typed);
      };
      if (!option.value_name.empty())
        return read_value(i, own->value, option.take, option.suggest ? option.suggest : by_name);
    } else if (const auto compilers = command_->take_compiler_word ? match_option(word) : std::nullopt) {
      const OptionSpec& option = *compilers->spec;
      // The start of -lineinfo is also nvcc's -l with a value.
      const bool may_be_name = option.use == OptionSpec::Use::ignored && !contains(word, "=");
      if (option.takes == OptionSpec::Takes::nothing || (i == place_ && may_be_name)) return 0;
      return read_value(i, word == "-I" && i == place_ ? "" : compilers->value, {},
                        [&option](const Invocation& invocation, std::string_view typed) {
                          return suggest_compiler_value(option, invocation, typed);
                        });
    }
    return 0;
  }

  std::size_t read_value(std::size_t i, std::optional<std::string_view> joined, const Taker& take,
                         const Suggester& suggest) {
    if (i == place_ && !joined) return 0;
    const std::size_t holder = joined ? i : i + 1;
    if (holder == place_) {
      suggest_ = suggest;
      value_start_ = joined ? words_[i].size() - joined->size() : 0;
    } else if (holder < words_.size()) {
      give(take, joined.value_or(words_[holder]));
    }
    return holder - i;
  }

  void read_operand(std::size_t i) {
    const Option& operands = command_->operands;
    if (const Command* const named = i < place_ ? command_->subcommand(words_[i]) : nullptr) {
      command_ = named;
      own_.add(named->options);
    } else if (command_->runs_a_program) {
      program_start_ = i;
    } else if (i != place_) {
      give(operands.take, words_[i]);
    } else if (operands.take) {
      suggest_ = operands.suggest ? operands.suggest : suggest_files;
    }
  }

  // The shell has not yet expanded a word's ~.
  static void give(const Taker& take, std::string_view value) {
    const std::string home = consume_prefix(value, "~/") ? environment_variable("HOME") + "/" : "";
    try {
      if (take) take(home + std::string(value));
    } catch (const Error&) {
      return;
    }
  }

  const Command* command_;
  const std::vector<std::string> words_;
  const std::size_t place_;
  OwnOptions own_;
  bool options_ended_ = false;

  std::optional<std::size_t> program_start_;
  Suggester suggest_;  // This is empty where the name of a command or an option belongs.
  std::size_t value_start_ = 0;
};

}  // namespace

std::string complete(const Command& root, const std::vector<Option>& common, const Invocation& invocation,
                     std::span<const std::string> arguments) {
  const auto count = arguments.empty() ? std::nullopt : parse_integer(arguments.front());
  if (!count || *count < 0 || *count >= std::ssize(arguments)) return kNothing;
  const auto place = static_cast<std::size_t>(*count);
  std::vector<std::string> words(arguments.begin() + 1, arguments.end());
  if (place == words.size()) words.emplace_back();
  try {
    return Completer(root, common, std::move(words), place).answer(invocation);
  } catch (const std::exception&) {
    return kNothing;
  }
}

}  // namespace gpukern
