#include "cli/description.h"

#include "cli/json.h"
#include "cli/option_rules.h"
#include "cli/own_options.h"
#include "spec/option_table.h"

namespace gpukern {
namespace {

Json described(const Option& option) {
  return {{"names", option.names}, {"value", option.value_name}, {"help", option.help}, {"group", option.group}};
}

Json described(const std::vector<Option>& options) {
  Json list = Json::array();
  for (const Option& option : options) list.push_back(described(option));
  return list;
}

Json described(const Command& command, const std::string& path, const std::vector<Option>& common) {
  std::vector<Option> settings = common;
  std::erase_if(settings, [&](const Option& setting) { return !uses_setting(path, setting); });
  Json subcommands = Json::array();
  for (const Command& below : command.subcommands)
    subcommands.push_back(described(below, path + " " + below.name, common));
  return {{"name", command.name},
          {"summary", command.summary},
          {"examples", command.examples},
          {"operands", command.operands.take ? described(command.operands) : Json()},
          {"options", described(command.options)},
          {"settings", described(settings)},
          {"takes_compiler_options", static_cast<bool>(command.take_compiler_word)},
          {"runs_a_program", command.runs_a_program},
          {"subcommands", subcommands}};
}

// Only those that have an effect.
std::vector<Option> compiler_options() {
  std::vector<Option> options;
  for (const OptionSpec& spec : option_table()) {
    if (spec.use == OptionSpec::Use::ignored || spec.use == OptionSpec::Use::refused) continue;
    std::string names = spec.short_name.empty() ? "" : "-" + std::string(spec.short_name) + ",";
    names.append("--").append(spec.name);
    const bool is_boolean = spec.takes == OptionSpec::Takes::boolean;
    options.push_back({names, spec.takes == OptionSpec::Takes::nothing ? "" : is_boolean ? "true|false" : "VALUE"});
  }
  return options;
}

}  // namespace

void print_description(Console& console, const Command& root, const std::vector<Option>& common) {
  print_json(console, {{"version", GPUKERN_VERSION},
                       {"root", described(root, root.name, common)},
                       {"help_options", described(help_options())},
                       {"compiler_options", described(compiler_options())}});
}

}  // namespace gpukern
