#include "cli/own_options.h"

#include "base/strings.h"
#include "tools/cuda/options/option_table.h"

namespace gpukern {

bool looks_like_option(std::string_view word) { return word.size() > 1 && word[0] == '-'; }

const std::vector<Option>& help_options() {
  static const std::vector<Option> options{{"-h,--help", "", "Print this help."},
                                           {"--version", "", "Print the version."}};
  return options;
}

void OwnOptions::add(const std::vector<Option>& options) {
  for (const Option& option : options) {
    for (const std::string_view spelling : split(option.names, ",")) by_spelling_.emplace(spelling, &option);
  }
}

std::optional<OwnOptions::Match> OwnOptions::match(std::string_view word) const {
  if (!looks_like_option(word)) return std::nullopt;
  if (const Option* const whole = find(word)) return Match{whole};
  const std::string_view name = word.substr(0, word.find('='));
  if (word.starts_with("--")) {
    const Option* const option = find(name);
    if (option == nullptr || option->value_name.empty()) return std::nullopt;
    return Match{option, word.substr(name.size() + 1)};
  }
  // -j4 and -qv are ours, but -opt-info is NVRTC's, and -output is a slip and no way to write -o utput.
  const std::optional<Match> cluster = match_cluster(word);
  return cluster && !match_option(word) && find("-" + std::string(name)) == nullptr ? cluster : std::nullopt;
}

int OwnOptions::length_of(std::string_view word) const {
  const std::optional<Match> found = match(word);
  return !found ? 0 : found->needs_next_word() ? 2 : 1;
}

std::vector<std::string> OwnOptions::spellings() const {
  std::vector<std::string> all;
  all.reserve(by_spelling_.size());
  for (const auto& entry : by_spelling_) all.emplace_back(entry.first);
  return all;
}

const Option* OwnOptions::find(std::string_view spelling) const {
  const auto found = by_spelling_.find(spelling);
  return found != by_spelling_.end() ? found->second : nullptr;
}

std::optional<OwnOptions::Match> OwnOptions::match_cluster(std::string_view word) const {
  std::vector<const Option*> switches;
  for (std::size_t i = 1;; ++i) {
    const Option* const option = find(std::string{'-', word[i]});
    if (option == nullptr) return std::nullopt;
    if (i + 1 == word.size()) return Match{option, std::nullopt, switches};
    if (!option->value_name.empty()) return Match{option, word.substr(i + 1), switches};
    switches.push_back(option);
  }
}

}  // namespace gpukern
