#include "reduce/program.h"

#include "util/parallel.h"

namespace gpukern {

Query builtin_reduce() { return Query::of_manifest("builtin:reduce", ""); }

Query variant_for(Reduction reduction, Query kernel) {
  kernel.set("T", name_of(reduction.type));
  kernel.set("OP", name_of(reduction.operation));
  return kernel;
}

std::string reduction_cubin(Engine& engine, Reduction reduction, Arch arch) {
  const Result result = engine.get(variant_for(reduction, builtin_reduce()).request({arch, Output::cubin}));
  result.require_image();
  return result.image();
}

std::vector<std::string> reduction_cubins(Engine& engine, const std::vector<Reduction>& reductions, Arch arch) {
  std::vector<std::string> cubins(reductions.size());
  parallel_for(reductions.size(), engine.settings().jobs,
               [&](std::size_t index) { cubins[index] = reduction_cubin(engine, reductions[index], arch); });
  return cubins;
}

}  // namespace gpukern
