#include "reduce/program.h"

#include <fmt/core.h>

#include "spec/inputs.h"
#include "spec/plan.h"
#include "util/parallel.h"

namespace gpukern {

std::string reduction_cubin(Engine& engine, Reduction reduction, Arch arch) {
  const Inputs inputs{
      .inputs = {"builtin:reduce"},
      .set = {fmt::format("T={}", name_of(reduction.type)), fmt::format("OP={}", name_of(reduction.operation))}};
  const Plan plan(read_inputs(inputs), [&](const Family&) { return std::vector{Target{arch, Output::cubin}}; });
  const Result result = engine.get(plan.request(0));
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
