#include <memory>

#include "cli/build.h"
#include "cli/commands.h"
#include "cli/depfile.h"
#include "cli/request_options.h"
#include "util/files.h"

namespace gpukern {
namespace {

struct WarmOptions {
  RequestOptions request;
  std::string depfile;
};

std::vector<std::string> default_inputs() {
  if (path_exists("gpukern.json")) return {"gpukern.json"};
  std::vector<std::string> inputs;
  for (const Family& family : builtin_families()) inputs.push_back("builtin:" + family.name);
  return inputs;
}

int run_warm(Invocation& invocation, WarmOptions options) {
  Console& console = invocation.console;
  Settings settings = invocation.settings();
  settings.must_store = true;
  if (settings.no_cache) console.warn("the cache is turned off, so this only checks that everything compiles");
  Backend backend = invocation.backend(settings);

  if (options.request.inputs.inputs.empty()) options.request.inputs.inputs = default_inputs();
  const std::vector<Family> families = options.request.families();
  const Plan plan = options.request.plan(families, Output::cubin, backend);

  Depfile depfile(options.depfile, families);
  Report report(console, plan.size(), Report::Misses::are_errors);
  build_plan(plan, backend.engine, console, report,
             [&](std::size_t /*index*/, const Request& request, const Result& result) {
               depfile.add(request, result);
               return ResultExtras{};
             });
  if (report.exit_code() == 0) depfile.write({});

  report.show();
  console.summarise(report.tally());
  return report.exit_code();
}

}  // namespace

Command warm_command(Invocation& invocation) {
  const auto options = std::make_shared<WarmOptions>();
  Command command{.name = "warm",
                  .summary = "Fill the cache for every variant and architecture, with no GPU",
                  .examples =
                      "With no input it warms ./gpukern.json, or else the built-in kernels.\n\n"
                      "Examples:\n"
                      "  gpukern warm --arch all\n"
                      "  gpukern warm kernel.cu --each-define W=1,2,4 --arch 80-90",
                  .options = {{"--depfile", "FILE", "Write the files that were read, in Make's syntax",
                               store_in(options->depfile)}},
                  .run = [&invocation, options] { return run_warm(invocation, *options); }};
  options->request.add_to(command);
  return command;
}

}  // namespace gpukern
