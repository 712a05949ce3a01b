#include "tools/nvcc/actions.h"

#include <algorithm>
#include <fstream>
#include <set>

#include "base/codec.h"
#include "base/strings.h"
#include "tools/cuda/keys.h"
#include "tools/cuda/options/option_table.h"

namespace gpukern::nvcc {
namespace {

// Raise this when the same action would give another output.
constexpr int kVersion = 1;

// The first processor stands for all. Its speed and its number say nothing of its instructions.
Digest digest_of_cpu() {
  std::ifstream file("/proc/cpuinfo");
  std::string description;
  for (std::string line; std::getline(file, line) && !line.empty();) {
    const std::string_view field = trim(split(line, ":").front());
    if (is_among(field, {"vendor_id", "cpu family", "model", "flags", "Features", "CPU implementer", "CPU part"}))
      description += line;
  }
  return Digest::of(description);
}

}  // namespace

Keys keys_of(const Action& action) {
  const Digest program =
      digest_of_fields(kCompileTool, kVersion, digest_of_compile(action, action.options), host_cpu_of(action));
  return keys_for(program, action.target.output);
}

std::optional<Digest> host_cpu_of(const Action& action) {
  const auto asks_cpu = [](const std::string& option) {
    return option.starts_with(kHostOption) && contains(option, "=native");
  };
  if (std::ranges::none_of(action.options, asks_cpu)) return std::nullopt;
  static const Digest cpu = digest_of_cpu();
  return cpu;
}

bool embeds_paths(const std::vector<std::string>& options) {
  return std::ranges::any_of(options, [](const std::string& option) {
    const auto match = match_option(trim(option));
    return match && match->spec->use == OptionSpec::Use::debug_setting;
  });
}

void tell_of_other_targets(Action& action, const std::vector<Target>& targets) {
  // For 90a, nvcc's list has 900 as well as for 90.
  std::set<Arch> archs;
  for (const Target& target : targets) archs.insert({target.arch.number});
  std::vector<std::string> list;
  list.reserve(archs.size());
  for (const Arch arch : archs) list.push_back(std::to_string(10 * arch.number));
  if (list.size() > 1) action.options.push_back(std::string(kArchListOption) + join(list, ","));
}

}  // namespace gpukern::nvcc
