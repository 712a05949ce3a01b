#include "cli/help.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/output/json.h"
#include "cli/own_options.h"

namespace gpukern {
namespace {

constexpr std::size_t kWidth = 100;
constexpr std::size_t kHelpColumn = 30;

std::vector<Option> settings_of(const Command& command, std::vector<Option> common) {
  std::erase_if(common, [&](const Option& setting) { return !setting.is_used_by(command); });
  return common;
}

// Adds `text` to `line`, and breaks it between words. Further lines start at `indent`.
std::string wrapped(std::string line, std::string_view text, std::size_t indent) {
  std::string lines;
  const char* gap = "";
  for (const std::string_view word : split(text, " ")) {
    if (line.size() > indent && line.size() + 1 + word.size() > kWidth) {
      lines += std::exchange(line, std::string(indent, ' ')) + "\n";
      gap = "";
    }
    line.append(std::exchange(gap, " ")).append(word);
  }
  return lines + line + "\n";
}

std::string entry(const std::string& term, std::string_view help) {
  const std::string start = "  " + term;
  if (start.size() + 2 <= kHelpColumn) return wrapped(fmt::format("{:<{}}", start, kHelpColumn), help, kHelpColumn);
  return start + "\n" + wrapped(std::string(kHelpColumn, ' '), help, kHelpColumn);
}

std::string entry(const Option& option) {
  return entry(option.names + (option.value_name.empty() ? "" : " " + option.value_name),
               option.help + (option.variable.empty() ? "" : " [" + option.variable + "]"));
}

// The groups come in the order of their first options.
std::string option_groups(const std::vector<Option>& options) {
  std::vector<std::pair<std::string, std::string>> groups;
  for (const Option& option : options) {
    const auto group = std::ranges::find(groups, option.group, &decltype(groups)::value_type::first);
    (group != groups.end() ? *group : groups.emplace_back(option.group, "")).second += entry(option);
  }
  std::string text;
  for (const auto& [heading, entries] : groups) text += fmt::format("\n{}:\n{}", heading, entries);
  return text;
}

std::string usage(const Command& command, const std::string& path) {
  if (!command.subcommands.empty()) return path + " COMMAND [OPTIONS]";
  if (!command.operands.take) return path + " [OPTIONS]";
  return fmt::format(fmt::runtime(command.runs_a_program ? "{} [OPTIONS] -- {}..." : "{} [OPTIONS] [{}...]"), path,
                     command.operands.names);
}

Json described(const Option& option) {
  return {{"names", option.names},
          {"value", option.value_name},
          {"help", option.help},
          {"group", option.group},
          {"variable", option.variable}};
}

Json described(const std::vector<Option>& options) {
  Json list = Json::array();
  for (const Option& option : options) list.push_back(described(option));
  return list;
}

Json described(const Command& command, const std::vector<Option>& common) {
  Json subcommands = Json::array();
  for (const Command& below : command.subcommands) subcommands.push_back(described(below, common));
  return {{"name", command.name},
          {"summary", command.summary},
          {"notes", command.notes},
          {"examples", command.examples},
          {"operands", command.operands.take ? described(command.operands) : Json()},
          {"options", described(command.options)},
          {"settings", described(settings_of(command, common))},
          {"takes_compiler_options", static_cast<bool>(command.take_compiler_word)},
          {"runs_a_program", command.runs_a_program},
          {"subcommands", subcommands}};
}

// Returns only those of the compiler's options that have an effect.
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

std::string help_text(const Command& command, const std::string& path, const std::vector<Option>& common) {
  std::string text = fmt::format("{}\nUsage: {}\n\nExamples:\n", wrapped("", command.summary, 0), usage(command, path));
  for (const std::string& example : command.examples) text += "  " + example + "\n";
  for (const std::string& note : command.notes) text += "\n" + wrapped("", note, 0);

  if (!command.subcommands.empty()) text += "\nCommands:\n";
  for (const Command& below : command.subcommands) text += entry(below.name, below.summary);
  if (command.operands.take) text += "\nArguments:\n" + entry(command.operands);

  std::vector<Option> options = command.options;
  std::ranges::copy(settings_of(command, common), std::back_inserter(options));
  std::ranges::copy(help_options(), std::back_inserter(options));
  return text + option_groups(options);
}

void print_description(Console& console, const Command& root, const std::vector<Option>& common) {
  print_json(console, {{"version", GPUKERN_VERSION},
                       {"root", described(root, common)},
                       {"help_options", described(help_options())},
                       {"compiler_options", described(compiler_options())}});
}

}  // namespace gpukern
