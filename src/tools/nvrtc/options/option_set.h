// Turns the compiler options that users write into the options and folders of an action.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/action.h"
#include "tools/cuda/options/option_table.h"
#include "tools/cuda/options/option_words.h"

namespace gpukern::nvrtc {

enum class OptLevel { none, basic, aggressive, advanced };

// Returns the level of that name. Throws an input error that starts with `place` if there is none.
OptLevel parse_opt_level(std::string_view name, std::string_view place);

// Returns the NVRTC options that a level stands for.
std::vector<std::string> options_of(OptLevel level);

// Gathers compiler options, typed as for NVRTC or nvcc, into the canonical form that an Action holds.
class OptionSet {
 public:
  // Adds the options in `words`. Later words overrule earlier ones. Relative paths start from `folder`, which is
  // absolute. For a bad option, it throws an input error that starts with `place`.
  void add(const std::vector<std::string>& words, const std::string& folder, std::string_view place);

  // Sets the options and forced includes of an action that already has its inputs and its target, and adds to its
  // include folders and its origin. Throws an input error if the action depends on the host compiler in a way that
  // NVRTC cannot match.
  void apply_to(Action& action) const;

 private:
  using Macros = std::map<std::string, std::string>;  // It maps each name to its last -D or -U.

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

  void add_option(const OptionSpec& spec, std::string_view value, const std::string& folder);
  void add_ignored(const OptionSpec& spec, std::string_view value);
  void add_host_words(const std::vector<std::string>& words, const std::string& folder);
  void add_untouched(std::string_view option, const std::string& folder);
  void check_inner_option(const OptionSpec* tool, std::string_view option);

  std::vector<std::string> options_with(const Macros& macros) const;
  std::set<std::string> implied_macros(const Action& action) const;
  void refuse_other_host_standard() const;

  // The preprocessor reads these in this order.
  Preprocessing host_;  // This comes from -Xcompiler.
  Preprocessing own_;
  Preprocessing last_;  // This comes from the host compiler's -Wp.

  std::map<const OptionSpec*, std::string> settings_;
  std::vector<std::string> lists_;
  std::vector<std::string> untouched_;
  std::set<std::string> options_files_;

  std::set<std::string> implied_;  // This has NAME=VALUE for each macro that an option defines under nvcc.
  std::string optimization_;       // This is nvcc's -O, which overrules the host compiler's.
  std::string host_optimization_;
  std::string host_standard_;
  bool per_thread_streams_ = false;

  OptionReader reader_;
  bool embeds_paths_ = false;
  bool uses_own_files_ = false;
};

}  // namespace gpukern::nvrtc
