#include "tools/jitlink/link.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/codec.h"
#include "base/strings.h"
#include "tools/jitlink/options.h"

namespace gpukern::jitlink {
namespace {

constexpr std::string_view kTypeOption = "--input-type=";

// Raise this when the same action would give another output.
constexpr int kVersion = 1;

}  // namespace

void add_input(Action& action, InputType type, std::string name, std::string_view bytes) {
  action.options.push_back(fmt::format("{}{}", kTypeOption, name_of(type)));
  action.inputs.push_back({std::move(name), std::string(without_final_nuls(bytes, type))});
}

std::vector<std::string> options_of(const Action& action) {
  std::vector<std::string> options = action.options;
  std::erase_if(options, [](const std::string& option) { return option.starts_with(kTypeOption); });
  return options;
}

std::vector<InputType> types_of(const Action& action) {
  std::vector<InputType> types;
  for (std::string_view option : action.options) {
    if (consume_prefix(option, kTypeOption)) types.push_back(input_type_called(option).value());
  }
  return types;
}

bool has_input(const Action& action, InputType type) { return std::ranges::count(types_of(action), type) > 0; }

std::string placeholder_name(std::size_t index) { return fmt::format("<unit {}>", index + 1); }

// key = XXH3-128(tool version target options types list(name, digest of the bytes))
Keys keys_of(const Action& action) {
  const bool names_count = asks_for_messages(action.options);
  std::vector<std::pair<std::string, Digest>> inputs;
  inputs.reserve(action.inputs.size());
  for (const InputFile& input : action.inputs)
    inputs.emplace_back(names_count ? input.name : "", Digest::of(input.content));
  return {digest_of_fields(action.tool, kVersion, action.target, options_of(action), types_of(action), inputs)};
}

Digest start_of_trail(const Action& action, const Digest& toolchain) {
  return digest_of_fields("trail", toolchain, action.target, options_of(action));
}

Digest longer_trail(const Digest& trail, InputType type, std::string_view bytes) {
  return digest_of_fields(trail, type, Digest::of(bytes));
}

}  // namespace gpukern::jitlink
