#include "cli/parser.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <memory>

#include "cli/own_options.h"
#include "util/error.h"
#include "util/strings.h"

namespace gpukern {
namespace {

void add_option(CLI::App& app, const Option& option) {
  if (option.value_name.empty()) {
    app.add_flag_callback(option.names, [&option] { option.take("1"); }, option.help)->group(option.group);
    return;
  }
  const auto take_each = [&option](const CLI::results_t& values) {
    for (const std::string& value : values) option.take(value);
    return true;
  };
  app.add_option(option.names, take_each, option.help)->type_name(option.value_name)->take_all()->group(option.group);
}

// Only one with a short name can be typed without being spelled out, as in -qj4.
bool may_be_among(const std::vector<std::string>& words, const Option& option) {
  return !option.names.starts_with("--") || contains(option.names, ",") ||
         std::ranges::any_of(words, [&](const std::string& word) { return word.starts_with(option.names); });
}

void describe(CLI::App& app, const Command& command, const std::vector<Option>& common,
              std::vector<std::string>& operands, const std::function<bool(const Option&)>& is_wanted) {
  const Option& help = help_options().front();
  const Option& version = help_options().back();
  app.get_help_ptr()->description(help.help);
  for (const std::vector<Option>* options : {&command.options, &common}) {
    for (const Option& option : *options) {
      if (is_wanted(option)) add_option(app, option);
    }
  }
  app.set_version_flag(version.names, "gpukern " GPUKERN_VERSION "\n", version.help);
  if (command.operands.take) app.add_option(command.operands.names, operands, command.operands.help)->type_name("");
}

class CommandsFirst : public CLI::Formatter {
 public:
  std::string make_positionals(const CLI::App* app) const override {
    return Formatter::make_positionals(app) + Formatter::make_subcommands(app, CLI::AppFormatMode::Normal);
  }
  std::string make_subcommands(const CLI::App* /*app*/, CLI::AppFormatMode /*mode*/) const override { return {}; }
};

std::string help_text(const ChosenCommand& chosen, const std::vector<Option>& common) {
  const Command& command = *chosen.command;
  CLI::App app(command.summary, chosen.path);
  app.formatter(std::make_shared<CommandsFirst>());
  app.get_formatter()->column_width(32);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.footer(command.examples);
  for (const Command& subcommand : command.subcommands)
    app.add_subcommand(subcommand.name, subcommand.summary)->group("Commands");
  std::vector<std::string> operands;
  describe(app, command, common, operands, [](const Option&) { return true; });
  return app.help();
}

}  // namespace

std::optional<std::string> parse_words(const ChosenCommand& chosen, const std::vector<Option>& common) {
  const Command& command = *chosen.command;
  CLI::App app(command.summary, chosen.path);
  std::vector<std::string> operands;
  // Setting up every option would be a third of the instructions of a cache hit.
  describe(app, command, common, operands, [&](const Option& option) { return may_be_among(chosen.words, option); });

  try {
    app.parse(std::vector(chosen.words.rbegin(), chosen.words.rend()));
  } catch (const CLI::CallForHelp&) {
    return help_text(chosen, common);
  } catch (const CLI::CallForVersion& version) {
    return version.what();
  } catch (const CLI::ParseError& error) {
    throw Error(ErrorKind::input, error.what(), "see `" + chosen.path + " --help`");
  }
  for (const std::string& operand : operands) command.operands.take(operand);
  return std::nullopt;
}

}  // namespace gpukern
