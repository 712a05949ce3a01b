#include "cubin/resources.h"

#include <algorithm>
#include <map>
#include <vector>

namespace gpukern {
namespace {

// From this release at the latest, the report shows which functions are separate. gpukern 0.1 then left those out.
// Before, it counted them for whichever kernel came before them.
constexpr int kFirstToTellFunctionsApart = 12090;

// The kernel and all that it calls, directly or not, each with the number of calls to it.
using CallCounts = std::map<const CubinFunction*, std::size_t>;

CallCounts reached_from(const CubinFunction& kernel) {
  CallCounts reached{{&kernel, 0}};
  for (std::vector pending{&kernel}; !pending.empty();) {
    const CubinFunction* const caller = pending.back();
    pending.pop_back();
    for (const CubinFunction* const callee : caller->callees) {
      if (!reached.contains(callee)) pending.push_back(callee);
      ++reached[callee];
    }
  }
  return reached;
}

// A function has its turn after all of its callers, so one that recurses never has it.
std::uint32_t deepest_stack(const CubinFunction& kernel, CallCounts calls_left) {
  if (calls_left[&kernel] > 0) return kUnboundedStack;
  std::map<const CubinFunction*, std::uint32_t> bytes_of_callers;
  std::uint32_t deepest = 0;
  for (std::vector ready{&kernel}; !ready.empty();) {
    const CubinFunction* const caller = ready.back();
    ready.pop_back();
    calls_left.erase(caller);
    const std::uint32_t bytes = bytes_of_callers[caller] + caller->frame_bytes;
    deepest = std::max(deepest, bytes);
    for (const CubinFunction* const callee : caller->callees) {
      bytes_of_callers[callee] = std::max(bytes_of_callers[callee], bytes);
      if (--calls_left[callee] == 0) ready.push_back(callee);
    }
  }
  return calls_left.empty() ? deepest : kUnboundedStack;
}

}  // namespace

Resources resources_of(const CubinFunction& kernel, const std::function<Resources(const CubinFunction&)>& reported) {
  const CallCounts reached = reached_from(kernel);
  Resources total;
  std::map<std::uint32_t, std::uint32_t> shared_variables;
  for (const auto& [function, calls] : reached) {
    total.registers = std::max(total.registers, function->registers);
    total.barriers = std::max(total.barriers, function->barriers);
    shared_variables.insert(function->shared_variables.begin(), function->shared_variables.end());
    // The report takes too much off for what goes to shared memory, and may end below zero.
    const Resources own = reported(*function);
    const Spills spills =
        function->spills_to_shared_memory ? function->marked_spills() : Spills{own.spill_bytes, own.spill_load_bytes};
    total.spill_bytes += spills.stored;
    total.spill_load_bytes += spills.loaded;
  }

  for (const auto& [symbol, bytes] : shared_variables) total.shared_bytes += bytes;
  total.shared_bytes = std::max(total.shared_bytes, reported(kernel).shared_bytes);
  total.stack_bytes = kernel.stack_bytes ? *kernel.stack_bytes : deepest_stack(kernel, reached);
  return total;
}

bool correct_resources(Artifact& artifact, int nvrtc_release) {
  const CubinFile cubin(artifact.cubin);
  const bool is_muddled = nvrtc_release < kFirstToTellFunctionsApart && cubin.has_separate_functions();
  bool is_correct = true;
  for (Kernel& kernel : artifact.kernels) {
    const CubinFunction* const function = cubin.function(kernel.name);
    if (!kernel.resources || function == nullptr) continue;
    const Resources stored = *kernel.resources;
    bool lacks_spills = false;
    kernel.resources = resources_of(*function, [&](const CubinFunction& one) {
      if (&one == function && !is_muddled) return stored;
      lacks_spills = lacks_spills || one.frame_bytes > 0;  // With no frame there is nowhere to spill to.
      return Resources{.shared_bytes = stored.shared_bytes};
    });
    // A frame that the report had and the cubin leaves out may be that of a recursion.
    if (lacks_spills || (!is_muddled && stored.stack_bytes > kernel.resources->stack_bytes)) {
      kernel.resources.reset();
      is_correct = false;
    }
  }
  return is_correct;
}

}  // namespace gpukern
