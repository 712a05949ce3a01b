#include "ops/tune.h"

#include "tune/launchable.h"

namespace gpukern::ops {

void tune(const TuneOptions& options, const Settings& settings, TuneListener& listener) {
  if (options.selection.inputs.inputs.empty())
    throw Error(ErrorKind::input, "no input was given", "name a manifest, or builtin:matmul");

  Backend backend(settings, [&](const std::string& text) { listener.on_warning(text); });
  TuneSettings search = options.search;
  search.families = launchable_families(options.selection.families(), backend.warnings);
  search.targets = options.selection.targets(OutputKind::cubin);
  search.sizes = options.gpu.sizes;
  search.cache = options.gpu.cache;
  search.patience = options.gpu.bench_settings().patience;
  check_tuning_files(search, backend.settings);

  KernelBench meter(options.gpu.bench_settings());
  listener.on_start(meter.device());
  gpukern::tune(search, backend, meter, listener);
}

}  // namespace gpukern::ops
