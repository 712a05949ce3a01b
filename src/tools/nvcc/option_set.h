// Turns the compiler options that users write into the options and folders of an action for nvcc.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/action.h"
#include "tools/cuda/options/option_table.h"
#include "tools/cuda/options/option_words.h"

namespace gpukern::nvcc {

// Gathers options into the form that actions.h describes. They keep the meaning that they have for nvcc, and so do the
// environment variables that add options or folders.
class OptionSet {
 public:
  // Starts with NVCC_PREPEND_FLAGS.
  OptionSet();

  // Adds the options in `words`. Relative paths start from `folder`, which is absolute. For a bad option, it throws an
  // input error that starts with `place`.
  void add(const std::vector<std::string>& words, const std::string& folder, std::string_view place);

  // Sets the options and forced includes of an action, and adds to its include folders and its origin. It adds
  // NVCC_APPEND_FLAGS first, so call it only once.
  void apply_to(Action& action);

 private:
  struct Folder {
    std::string path;
    std::string_view mark;  // This is empty for a plain -I.
  };

  struct Paths {
    std::vector<Folder> folders;
    std::vector<ForcedInclude> forced_includes;

    void add(const OptionSpec& spec, std::string_view path, const std::string& folder);
  };

  void add_option(const OptionSpec& spec, std::string_view value, const std::string& folder);
  void add_ignored_by_nvrtc(const OptionSpec& spec, std::string_view value, const std::string& folder);
  void add_whole(std::string_view option, const std::string& folder);
  void add_macro(const OptionSpec& spec, std::string_view definition);
  void add_word(const OptionSpec& spec, std::string_view value);
  void add_host_words(const std::vector<std::string>& words, const std::string& folder);
  void add_flags_in(const char* variable);
  void add_folders_in(const char* variable, std::string_view mark);

  OptionReader reader_;
  std::vector<std::string> options_;
  Paths host_;  // These come from -Xcompiler, and so before the others.
  Paths own_;
  std::string host_compiler_;
  std::set<std::string> options_files_;
};

}  // namespace gpukern::nvcc
