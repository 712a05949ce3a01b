#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.h"

namespace gpukern {

// Returns whether the word starts with a dash and is not "-" alone.
bool looks_like_option(std::string_view word);

// Returns --help and --version. They have no takers, as the parser answers them.
const std::vector<Option>& help_options();

// Tells gpukern's own options from the compiler's, by their spellings. It knows help_options() from the start.
class OwnOptions {
 public:
  struct Match {
    const Option* option;                        // In a cluster such as -qj4, this is the last option.
    std::optional<std::string_view> value;       // This is set if the value is part of the same word.
    std::vector<const Option*> switches_before;  // These are the other options of a cluster.

    bool needs_next_word() const { return !option->value_name.empty() && !value; }
  };

  OwnOptions() { add(help_options()); }

  // The options must outlive this object.
  void add(const std::vector<Option>& options);

  std::optional<Match> match(std::string_view word) const;

  // Returns how many words the option at `word` takes up, itself included, or 0 if it is not one of these.
  int length_of(std::string_view word) const;

  std::vector<std::string> spellings() const;

 private:
  const Option* find(std::string_view spelling) const;
  std::optional<Match> match_cluster(std::string_view word) const;

  std::map<std::string_view, const Option*> by_spelling_;
};

}  // namespace gpukern
