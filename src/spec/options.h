#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/request.h"
#include "spec/option_table.h"

namespace gpukern {

enum class OptLevel { none, basic, aggressive, advanced };

// Throws an input error that starts with `place`.
OptLevel parse_opt_level(std::string_view name, std::string_view place);

// The NVRTC options that a level stands for.
std::vector<std::string> options_of(OptLevel level);

// Gathers compiler options, typed as for NVRTC or nvcc, into the canonical form that a Request holds.
class OptionSet {
 public:
  // Later words overrule earlier ones. Relative paths start from `folder`, which is absolute. Throws an input error
  // that starts with `place`.
  void add(const std::vector<std::string>& words, const std::string& folder, std::string_view place);

  // Sets the request's options and what follows from them, and adds to its include folders.
  void apply_to(Request& request) const;

 private:
  void add_option(const OptionSpec& spec, std::string_view value, const std::string& folder);
  void add_untouched(std::string_view option, const std::string& folder);
  void add_macro(const OptionSpec& spec, std::string_view definition);

  std::map<std::string, std::string> macros_;
  std::map<const OptionSpec*, std::string> settings_;
  std::vector<std::string> lists_;
  std::vector<std::string> untouched_;
  std::vector<std::string> include_folders_;
  std::vector<std::string> system_folders_;  // Searched after those.
  std::vector<ForcedInclude> forced_includes_;
  bool embeds_paths_ = false;
  bool uses_own_files_ = false;
};

}  // namespace gpukern
