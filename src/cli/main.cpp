#include <fmt/core.h>

#include <algorithm>
#include <new>

#include "cli/commands.h"
#include "cli/completion.h"
#include "cli/description.h"
#include "cli/json.h"
#include "cli/option_rules.h"
#include "cli/parser.h"
#include "util/strings.h"

namespace gpukern {
namespace {

Command root_command(Invocation& invocation) {
  return {.name = "gpukern",
          .summary = "Compiles CUDA kernels with NVRTC through an exact cache, and warms that cache with no GPU.",
          .examples =
              "Examples:\n"
              "  gpukern compile kernel.cu -DW=4\n"
              "  gpukern warm --arch all\n"
              "  gpukern inspect kernel.cu -DW=4\n"
              "  gpukern bench",
          .subcommands = {
              compile_command(invocation),
              warm_command(invocation),
              inspect_command(invocation),
              bench_command(invocation),
              tune_command(invocation),
              run_command(invocation),
              cache_command(invocation),
          }};
}

int run(Invocation& invocation, const std::vector<std::string>& words) {
  const Command root = root_command(invocation);
  std::vector<Option> common = invocation.options();
  if (!words.empty() && words.front() == "__complete") {
    invocation.console.print(complete(root, common, invocation, std::span(words).subspan(1)));
    return 0;
  }
  if (!words.empty() && words.front() == "__describe") {
    print_description(invocation.console, root, common);
    return 0;
  }

  const ChosenCommand chosen = choose_command(root, common, words);
  refuse_ignored_options(chosen, common);
  std::erase_if(common, [&](const Option& setting) { return !uses_setting(chosen.path, setting); });
  if (const auto help = parse_words(chosen, common)) {
    invocation.console.print(*help);
    return 0;
  }
  if (chosen.command->run) return chosen.command->run();
  throw Error(
      ErrorKind::input, "no command was given",
      fmt::format("choose from {}, or see `{} --help`", join(chosen.command->subcommand_names(), ", "), chosen.path));
}

int fail(Console& console, const Error& error) {
  console.error(error.cause(), error.fix());
  try {
    if (console.json) print_json(console, {{"error", error.cause_and_fix()}});
  } catch (const Error& unwritable) {
    console.error(unwritable.cause());
  }
  return static_cast<int>(error.kind());
}

}  // namespace
}  // namespace gpukern

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only if reporting an error fails too.
  using namespace gpukern;
  const std::vector<std::string> words(argv + 1, argv + argc);
  Invocation invocation;
  // Known before parsing, so that a mistake in the command line is JSON too.
  invocation.console.json = std::ranges::count(words.begin(), std::ranges::find(words, "--"), "--json") > 0;
  try {
    return run(invocation, words);
  } catch (const Error& error) {
    return fail(invocation.console, error);
  } catch (const std::bad_alloc&) {
    return fail(invocation.console, {ErrorKind::machine, "out of memory",
                                     "allow it more memory, or give it fewer inputs, or fewer jobs with -j"});
  } catch (const std::exception& error) {
    return fail(invocation.console, {ErrorKind::machine, error.what()});
  }
}
