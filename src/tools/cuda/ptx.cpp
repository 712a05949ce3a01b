// This reads PTX as NVRTC lays it out, with one directive on each line:
//
//   kernel    = [".visible" | ".weak" | ".extern"] ".entry" name "(" parameter,* ")" directive* ("{" | ";")
//   parameter = ".param" [".align" number] type [".ptr" [space] ".align" number] name ["[" number "]"]
#include "tools/cuda/ptx.h"

#include <algorithm>
#include <map>
#include <optional>

#include "base/strings.h"

namespace gpukern {
namespace {

std::vector<std::string_view> words_of(std::string_view line) {
  std::vector<std::string_view> words = split(line, " \t,()[]");
  std::erase(words, "");
  return words;
}

std::uint32_t number_in(std::string_view word) { return static_cast<std::uint32_t>(parse_integer(word).value_or(0)); }

void add_parameter(Kernel& kernel, const std::vector<std::string_view>& words) {
  const bool is_aligned = words[1] == ".align";
  const std::size_t type = is_aligned ? 3 : 1;
  if (type >= words.size()) return;
  const std::uint32_t element_bytes = number_in(words[type].substr(std::min<std::size_t>(2, words[type].size()))) / 8;
  const std::uint32_t bytes = element_bytes * std::max(1U, number_in(words.back()));
  const std::uint32_t alignment = std::max(1U, is_aligned ? number_in(words[2]) : element_bytes);
  kernel.parameter_sizes.push_back(bytes);
  kernel.parameter_bytes = (kernel.parameter_bytes + alignment - 1) / alignment * alignment + bytes;
}

std::optional<std::string> entry_name(std::string_view line) {
  if (!line.starts_with('.') || !contains(line, ".entry")) return std::nullopt;
  const std::vector<std::string_view> words = words_of(line);
  const std::size_t entry = words[0] == ".entry" ? 0 : 1;
  if (entry + 1 >= words.size() || words[entry] != ".entry") return std::nullopt;
  return std::string(words[entry + 1]);
}

// Returns, for each function, those that it calls by name. A function's name ends its first line. A callee is declared
// before it is called, and is named on the line of the call or on the next.
std::map<std::string_view, std::set<std::string_view>> calls_in(std::string_view ptx) {
  std::map<std::string_view, std::set<std::string_view>> callees;
  std::string_view caller;
  bool follows_call = false;
  for (const std::string_view line : lines_of(ptx)) {
    const bool is_call = trim(line).starts_with("call");
    if (line.starts_with('.') && (contains(line, ".func") || contains(line, ".entry"))) {
      callees[caller = words_of(line).back()];
    } else if (trim(line).starts_with("alloca.")) {
      callees[caller].insert(caller);  // Its stack has no more of a bound than if it called itself.
    } else if (is_call || follows_call) {
      for (const std::string_view word : words_of(line)) {
        if (callees.contains(word)) callees[caller].insert(word);
      }
    }
    follows_call = is_call && !line.ends_with(';');
  }
  return callees;
}

}  // namespace

std::vector<Kernel> kernels_in_ptx(std::string_view ptx) {
  std::vector<Kernel> kernels;
  std::optional<Kernel> open;
  for (const std::string_view line : lines_of(ptx)) {
    if (auto name = entry_name(line)) {
      open = Kernel{.name = std::move(*name)};
    } else if (open && line.starts_with('{')) {
      kernels.push_back(std::move(*open));
      open.reset();
    } else if (open && line.ends_with(';') && !line.starts_with(".pragma")) {
      open.reset();  // Only a declaration.
    } else if (open) {
      const std::vector<std::string_view> words = words_of(line);
      if (words.size() < 2) continue;
      if (words[0] == ".param") add_parameter(*open, words);
      if (words[0] == ".maxntid" || words[0] == ".reqntid") {
        open->max_threads = 1;
        for (std::size_t i = 1; i < words.size(); ++i) open->max_threads *= number_in(words[i]);
      }
    }
  }
  return kernels;
}

// Functions that call none of the remaining ones are struck off, until only those are left that never could be.
std::set<std::string_view> recursing_functions(std::string_view ptx) {
  if (!contains(ptx, ".func") && !contains(ptx, "alloca.")) return {};
  auto callees = calls_in(ptx);
  std::map<std::string_view, std::vector<std::string_view>> callers;
  std::set<std::string_view> remaining;
  std::vector<std::string_view> leaves;
  for (const auto& [function, called] : callees) {
    remaining.insert(function);
    if (called.empty()) leaves.push_back(function);
    for (const std::string_view callee : called) callers[callee].push_back(function);
  }
  while (!leaves.empty()) {
    const std::string_view leaf = leaves.back();
    leaves.pop_back();
    remaining.erase(leaf);
    for (const std::string_view caller : callers[leaf]) {
      callees[caller].erase(leaf);
      if (callees[caller].empty()) leaves.push_back(caller);
    }
  }
  return remaining;
}

}  // namespace gpukern
