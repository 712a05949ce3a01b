// How nvcc cuts text into options: its comma lists, the words that it hands to another tool, and its options files.
// Every function throws an input error for text that it cannot read.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/action.h"
#include "tools/cuda/options/option_table.h"

namespace gpukern {

// Returns the definitions in a value of -D or -U. nvcc reads a comma as a separator and NVRTC as part of the
// definition, so this takes the reading that makes sense: A=1,B=2 is two, and SHAPE={1,2} is one. It refuses a value
// such as T=int,float, which either could mean.
std::vector<std::string> definitions_in(std::string_view value);

// Returns the paths in a value of -I, -isystem or -include, which nvcc reads as a list. A path that exists with its
// comma, starting from `folder`, stays whole, as it does for NVRTC.
std::vector<std::string> paths_in(std::string_view value, const std::string& folder);

// Returns the words that a tool gets for a value of -Xcompiler or -Xptxas. nvcc cuts the value at commas, and then
// gives it to a shell.
std::vector<std::string> tool_words_in(std::string_view value);

// Replaces each --options-file before any "--" with the words in its files, and with a kOptionsFileWasRead for each
// file. As for nvcc, relative paths start from `folder` even inside a file.
std::vector<std::string> with_options_files_read(const std::vector<std::string>& words, const std::string& folder);

// This option is followed by an absolute path. It adds that file to the action's origin, so that a depfile names it.
constexpr std::string_view kOptionsFileWasRead = "--options-file-was-read=";

// Returns whether the words ask nvcc to give the options that it does not know to the host compiler.
bool forwards_unknown_options(const std::vector<std::string>& words);

// Returns the -Xcompiler option that stands for `word`, if nvcc does not know the word and so would forward it.
std::optional<std::string> as_forwarded(std::string_view word);

// Returns the words of an options file, or of a variable such as NVCC_APPEND_FLAGS.
std::vector<std::string> words_in(std::string_view text);

// Reads lists of words as options. What one list says about unknown options also holds for the later ones.
class OptionReader {
 public:
  using Visit = std::function<void(const OptionSpec& spec, std::string_view value)>;

  // Calls `visit` with each option in `words` and in their options files. Relative paths start from `folder`. Any
  // error, also one from `visit`, starts with `place`.
  void read(const std::vector<std::string>& words, const std::string& folder, std::string_view place,
            const Visit& visit);

 private:
  bool forwards_unknown_ = false;
};

// These say whether the option's value is a macro, or a folder or header.
bool is_macro(const OptionSpec& spec);
bool is_path(const OptionSpec& spec);

// Returns the name in one definition of a -D or -U, and refuses one that is no name.
std::string macro_name_in(const OptionSpec& spec, std::string_view value);

// Returns the header for one path of an -include. One that is not in `folder` is left for the compiler to search for.
ForcedInclude forced_include_for(std::string_view value, const std::string& folder);

// Matches gcc's -D, -U, -I and their kin, whose value is joined to them or is the next word.
std::optional<OptionMatch> match_host_option(std::string_view word);

// These return the errors for an option that lacks its value, and for one that gpukern refuses.
Error needs_value(std::string_view option);
Error not_supported(const OptionSpec& spec);

}  // namespace gpukern
