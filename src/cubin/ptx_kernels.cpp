// As NVRTC lays it out, one directive a line:
//
//   kernel    = [".visible" | ".weak" | ".extern"] ".entry" name "(" parameter,* ")" directive* ("{" | ";")
//   parameter = ".param" [".align" number] type [".ptr" [space] ".align" number] name ["[" number "]"]
#include "cubin/ptx_kernels.h"

#include <algorithm>
#include <optional>

#include "util/strings.h"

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

}  // namespace gpukern
