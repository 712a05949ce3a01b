// How nvcc cuts text into options: its comma lists, the words that it hands to another tool, and its options files.
// Every function throws an input error for text that it cannot read.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpukern::nvrtc {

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

// Refuses a word such as "-DA=1 -DB=2", whose `value` goes on with another option.
void refuse_second_option(std::string_view word, std::string_view value, bool is_macro);

// Replaces each --options-file before any "--" with the words in its files, and with a kOptionsFileWasRead for each
// file. As for nvcc, relative paths start from `folder` even inside a file.
std::vector<std::string> with_options_files_read(const std::vector<std::string>& words, const std::string& folder);

// This option is followed by an absolute path. It adds that file to the action's origin, so that a depfile names it.
constexpr std::string_view kOptionsFileWasRead = "--options-file-was-read=";

// Returns whether the words ask nvcc to give the options that it does not know to the host compiler.
bool forwards_unknown_options(const std::vector<std::string>& words);

// Returns the -Xcompiler option that stands for `word`, if nvcc does not know the word and so would forward it.
std::optional<std::string> as_forwarded(std::string_view word);

}  // namespace gpukern::nvrtc
