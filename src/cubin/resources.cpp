#include "cubin/resources.h"

#include <algorithm>
#include <map>
#include <vector>

namespace gpukern {
namespace {

constexpr int kFirstToMarkSpills = 12090;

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
  // Separate functions were then either left out, or counted for whichever kernel came before them in the report.
  const bool is_muddled = cubin.has_separate_functions();
  bool is_correct = true;
  for (Kernel& kernel : artifact.kernels) {
    const CubinFunction* const function = cubin.function(kernel.name);
    if (!kernel.resources || function == nullptr) continue;
    const Resources stored = *kernel.resources;
    kernel.resources = resources_of(*function, [&](const CubinFunction& one) {
      if (!is_muddled) return stored;
      const Spills spills = one.marked_spills();
      return Resources{
          .shared_bytes = stored.shared_bytes, .spill_bytes = spills.stored, .spill_load_bytes = spills.loaded};
    });
    std::uint32_t& stack_bytes = kernel.resources->stack_bytes;
    if (stored.stack_bytes == kUnboundedStack) stack_bytes = kUnboundedStack;
    // With no stack there is nowhere to spill to. A frame that the cubin leaves out may be that of a recursion.
    if (is_muddled ? nvrtc_release < kFirstToMarkSpills && stack_bytes > 0 : stored.stack_bytes > stack_bytes) {
      kernel.resources.reset();
      is_correct = false;
    }
  }
  return is_correct;
}

}  // namespace gpukern
