#include <fmt/core.h>

#include <memory>
#include <optional>

#include "cli/build.h"
#include "cli/commands.h"
#include "cli/depfile.h"
#include "cli/request_options.h"
#include "engine/bundling.h"
#include "engine/ptx_budget.h"
#include "util/files.h"
#include "util/paths.h"
#include "util/strings.h"

namespace gpukern {
namespace {

struct WarmOptions {
  RequestOptions request;
  std::string bundle;
  std::string depfile;
  Shard shard;
};

std::vector<std::string> default_inputs() {
  if (path_exists("gpukern.json")) return {"gpukern.json"};
  std::vector<std::string> inputs;
  for (const Family& family : builtin_families()) inputs.push_back("builtin:" + family.name);
  return inputs;
}

void check_bundle_path(const std::string& path) {
  if (extension_of(path) == ".gpkb") return;
  throw Error(ErrorKind::input, fmt::format("-o {}: a bundle's name must end in .gpkb", path),
              "for PTX or cubin files, use `gpukern compile`");
}

// PTX with a budget is a hit only beside its cubin, so a cache that imports the bundle needs both.
void pack_cubin_for_budget(BundleWriter& bundle, const Workload& workload, std::size_t index, const Result& result) {
  std::optional<Request> request = result.target.output != Output::cubin ? workload.request(index) : std::nullopt;
  if (!request || !needs_cubin_for_budget(*request)) return;
  request->target.output = Output::cubin;
  const Result cubin = workload.engine().get(*request);
  cubin.require_image();
  pack(bundle, cubin, workload.types(index), nullptr);
}

int run_warm(Invocation& invocation, WarmOptions options) {
  Console& console = invocation.console;
  const bool writes_bundle = !options.bundle.empty();
  if (writes_bundle) {
    check_bundle_path(options.bundle);
    refuse_depfile_among(options.depfile, {options.bundle}, "the bundle");
  }
  Settings settings = invocation.settings();
  if (settings.push && (settings.remote.empty() || !settings.may_write())) {
    throw Error(ErrorKind::input, "--push has nowhere to write",
                "name a remote with --remote or GPUKERN_REMOTE, and leave out --read-only and --no-cache");
  }
  settings.cubins_with_ptx = true;
  settings.must_store = !writes_bundle || settings.may_write();
  if (settings.no_cache && !writes_bundle)
    console.warn("the cache is turned off, so this only checks that everything compiles");
  Backend backend = invocation.backend(settings);

  if (options.request.inputs.inputs.empty()) options.request.inputs.inputs = default_inputs();
  const auto workload = options.request.workload(Output::cubin, backend, TunedExtras::included);
  for (const std::string& file : workload->files()) refuse_to_overwrite(options.bundle, file);

  BundleWriter bundle;
  Depfile depfile(options.depfile, workload->files());
  Report report(console, workload->size(), Report::Misses::are_errors);
  // A bundle holds what a cache cannot, so only a warm that is for a cache fails by it.
  const bool is_for_cache = settings.push || (!writes_bundle && !settings.no_cache);
  std::vector<std::string> not_stored;
  const auto deliver = [&](std::size_t index, const Result& result) {
    if (is_for_cache && result.is_uncacheable) not_stored.push_back(result.label());
    if (writes_bundle) {
      pack(bundle, result, workload->types(index), workload->standing(index, result));
      pack_cubin_for_budget(bundle, *workload, index, result);
    }
    depfile.add(result);
    return ResultExtras{};
  };
  build(*workload, console, report, deliver, options.shard);

  if (report.exit_code() == 0) backend.engine.confirm_stored();
  if (report.exit_code() == 0 && !not_stored.empty()) {
    throw Error(ErrorKind::kernel, fmt::format("{} cannot be cached", join_some(not_stored, 2, "; ")),
                "remove the cause that the warning names, or ship it in a bundle, with -o and no --push");
  }
  std::string summary = report.tally();
  if (report.exit_code() == 0 && writes_bundle) {
    const std::string bytes = bundle.bytes();
    write_output(options.bundle, bytes);
    summary += fmt::format("; wrote {}, with {} in {}", options.bundle, counted(bundle.variants(), "variant"),
                           format_bytes(bytes.size()));
  }
  if (report.exit_code() == 0) depfile.write(writes_bundle ? std::vector{options.bundle} : std::vector<std::string>{});
  report.show();
  console.summarise(summary);
  return report.exit_code();
}

}  // namespace

Command warm_command(Invocation& invocation) {
  const auto options = std::make_shared<WarmOptions>();
  Command command{
      .name = "warm",
      .summary = "Fill the cache for every variant and architecture, with no GPU",
      .examples =
          "With no input it warms ./gpukern.json, or else the built-in kernels. A bundle is imported.\n\n"
          "Examples:\n"
          "  gpukern warm --arch all -o app.gpkb\n"
          "  gpukern warm kernel.cu --each-define W=1,2,4 --arch 80-90",
      .options = {{"-o,--output", "FILE.gpkb", "Also write everything into one bundle", store_in(options->bundle)},
                  depfile_option(options->depfile)},
      .run = [&invocation, options] { return run_warm(invocation, *options); }};
  command.options.push_back(shard_option(options->shard));
  options->request.add_to(command);
  return command;
}

}  // namespace gpukern
