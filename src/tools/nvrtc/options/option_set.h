#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/action.h"
#include "tools/nvrtc/options/option_table.h"

namespace gpukern::nvrtc {

enum class OptLevel { none, basic, aggressive, advanced };

// Throws an input error that starts with `place`.
OptLevel parse_opt_level(std::string_view name, std::string_view place);

// The NVRTC options that a level stands for.
std::vector<std::string> options_of(OptLevel level);

// Gathers compiler options, typed as for NVRTC or nvcc, into the canonical form that an Action holds.
class OptionSet {
 public:
  // Later words overrule earlier ones. Relative paths start from `folder`, which is absolute. Throws an input error
  // that starts with `place`.
  void add(const std::vector<std::string>& words, const std::string& folder, std::string_view place);

  // Sets the options of an action that has its texts and its target, and adds to its include folders and its origin.
  // Throws an input error.
  void apply_to(Action& action) const;

 private:
  using Macros = std::map<std::string, std::string>;  // The last -D or -U of each name.

  // What the preprocessor is told.
  struct Preprocessing {
    Macros macros;
    std::vector<std::string> include_folders;
    std::vector<std::string> system_folders;
    std::vector<std::string> last_folders;
    std::vector<ForcedInclude> forced_includes;

    // `value` is one definition or one path.
    void add(const OptionSpec& spec, std::string_view value, const std::string& folder);
    void append(const Preprocessing& later);
  };

  void add_word(std::vector<std::string>::const_iterator& word, std::vector<std::string>::const_iterator end,
                const std::string& folder);
  void add_option(const OptionSpec& spec, std::string_view value, const std::string& folder);
  void add_ignored(const OptionSpec& spec, std::string_view value);
  void add_host_words(const std::vector<std::string>& words, const std::string& folder);
  void add_untouched(std::string_view option, const std::string& folder);
  void check_inner_option(const OptionSpec* tool, std::string_view option);

  std::vector<std::string> options_with(const Macros& macros) const;
  std::set<std::string> implied_macros(const Action& action) const;
  void refuse_other_host_standard() const;

  // The preprocessor reads these in this order.
  Preprocessing host_;  // From -Xcompiler.
  Preprocessing own_;
  Preprocessing last_;  // From the host compiler's -Wp.

  std::map<const OptionSpec*, std::string> settings_;
  std::vector<std::string> lists_;
  std::vector<std::string> untouched_;
  std::set<std::string> options_files_;

  std::set<std::string> implied_;  // NAME=VALUE for each macro that an option defines under nvcc.
  std::string optimization_;       // nvcc's -O, which overrules the host compiler's.
  std::string host_optimization_;
  std::string host_standard_;
  bool per_thread_streams_ = false;

  bool forwards_unknown_ = false;
  bool embeds_paths_ = false;
  bool uses_own_files_ = false;
};

}  // namespace gpukern::nvrtc
