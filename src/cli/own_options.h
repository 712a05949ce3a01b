#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.h"

namespace gpukern {

bool looks_like_option(std::string_view word);

// --help and --version. They have no takers, as the parser answers them.
const std::vector<Option>& help_options();

// Tells the tool's own options from the compiler's, by their spellings. It starts with help_options().
class OwnOptions {
 public:
  struct Match {
    const Option* option;                        // Of a cluster such as -qj4, the last.
    std::optional<std::string_view> value;       // If it is part of the same word.
    std::vector<const Option*> switches_before;  // The rest of a cluster.

    bool needs_next_word() const { return !option->value_name.empty() && !value; }
  };

  OwnOptions() { add(help_options()); }

  // They must outlive this.
  void add(const std::vector<Option>& options);

  std::optional<Match> match(std::string_view word) const;

  // How many words the option at `word` takes up, itself included; 0 if it is not one of these.
  int length_of(std::string_view word) const;

  std::vector<std::string> spellings() const;

 private:
  const Option* find(std::string_view spelling) const;
  std::optional<Match> match_cluster(std::string_view word) const;

  std::map<std::string_view, const Option*> by_spelling_;
};

}  // namespace gpukern
