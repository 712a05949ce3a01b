#include "tools/cuda/resources.h"

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "base/strings.h"
#include "tools/cuda/ptx.h"

namespace gpukern {
namespace {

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

// The number before `unit` in `line`; 0 if the line has no such figure.
std::uint32_t figure(std::string_view line, std::string_view unit) {
  const std::size_t end = line.find(unit);
  if (end == std::string_view::npos) return 0;
  const std::string_view before = line.substr(0, end);
  return static_cast<std::uint32_t>(parse_integer(before.substr(before.rfind(' ') + 1)).value_or(0));
}

bool is_properties(std::string_view line) { return contains(line, " bytes stack frame, "); }

bool is_time(std::string_view line) { return line.starts_with("ptxas info") && contains(line, ": Compile time = "); }

// Notes with a code, such as (C7510) on serialised tensor instructions, are advice for the user and not the report.
bool is_report(std::string_view line) {
  return is_properties(line) || (line.starts_with("ptxas info") && !contains(line, ": (C"));
}

// Returns what the report says of the code in each function's section.
std::map<const CubinFunction*, Resources> read_report(const std::vector<std::string_view>& lines,
                                                      const CubinFile& cubin) {
  constexpr std::string_view heading = ": Function properties for ";
  std::map<const CubinFunction*, Resources> by_section;
  const CubinFunction* kernel = nullptr;
  const CubinFunction* function = nullptr;  // Null for one that was copied into the kernel's section.
  for (const std::string_view line : lines) {
    if (const std::size_t start = line.find(heading); start != std::string_view::npos) {
      function = cubin.function(trim(line.substr(start + heading.size())));
      if (function != nullptr && function->is_kernel) kernel = function;
    } else if (is_properties(line)) {
      Resources& section = by_section[function != nullptr ? function : kernel];
      section.spill_bytes += figure(line, " bytes spill stores");
      section.spill_load_bytes += figure(line, " bytes spill loads");
    } else if (contains(line, ": Used ")) {
      by_section[kernel].shared_bytes = figure(line, " bytes smem");
    }
  }
  return by_section;
}

// A log, cut where the assembler's lines begin.
struct SplitLog {
  std::string compiler;
  std::string assembler;
  std::vector<std::string_view> report;  // These are the lines of `ptxas -v`. They point into the whole log.
};

// The report, for each kernel and then for each function that it calls:
//
//   ptxas info    : Compiling entry function 'k' for 'sm_90'
//   ptxas info    : Function properties for k
//   ptxas         .     200 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
//   ptxas info    : Used 56 registers, used 1 barriers, 200 bytes cumulative stack size, 400 bytes smem
//   ptxas info    : Compile time = 13.825 ms
//   ptxas info    : Function properties for callee
//   ptxas         .     0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
//
// In relocatable and debug code the functions are assembled by themselves, and come anywhere between the kernels.
SplitLog split_log(std::string_view log, bool keeps_report) {
  SplitLog parts;
  bool in_assembler = false;  // It runs last.
  for (const std::string_view line : lines_of(log)) {
    in_assembler = in_assembler || line.starts_with("ptxas");
    const bool belongs_to_report = in_assembler && is_report(line);
    if (belongs_to_report) parts.report.push_back(line);
    // Times would make equal compiles differ.
    if (is_time(line) || (belongs_to_report && !keeps_report)) continue;
    (in_assembler ? parts.assembler : parts.compiler).append(line).append("\n");
  }
  return parts;
}

// Returns what the report would have said of the code in a function's section.
Resources unreported(const CubinFunction& function) {
  const Spills spills = function.marked_spills();
  return {.shared_bytes = function.shared_bytes, .spill_bytes = spills.stored, .spill_load_bytes = spills.loaded};
}

void add_resources(Output& cubin, std::string_view ptx, const std::vector<std::string_view>& report) {
  const CubinFile file(cubin.image);
  const std::set<std::string_view> recursing = recursing_functions(ptx);
  std::map<const CubinFunction*, Resources> reported = read_report(report, file);
  for (Kernel& kernel : cubin.kernels) {
    const CubinFunction* const function = file.function(kernel.name);
    if (function == nullptr) continue;
    kernel.resources = resources_of(
        *function, [&](const CubinFunction& one) { return report.empty() ? unreported(one) : reported[&one]; });
    // Later assemblers do not mark this in optimised code, and leave the recursing function out of the stack.
    if (recursing.contains(kernel.name)) kernel.resources->stack_bytes = kUnboundedStack;
  }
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

std::vector<Kernel> kernels_in_cubin(std::string_view cubin) {
  const CubinFile file(cubin);
  std::vector<Kernel> kernels;
  for (const auto& [name, function] : file.functions()) {
    if (!function.is_kernel) continue;
    Kernel& kernel = kernels.emplace_back(Kernel{.name = std::string(name),
                                                 .parameter_bytes = function.parameter_bytes,
                                                 .max_threads = function.max_threads,
                                                 .resources = resources_of(function, unreported)});
    for (const auto& parameter : function.parameter_sizes) kernel.parameter_sizes.push_back(parameter.second);
  }
  return kernels;
}

void complete_outputs(Outcome& outcome, Report report) {
  Output& output = outcome.output;
  const std::string_view ptx = outcome.image_of(OutputKind::ptx);
  output.kernels = kernels_in_ptx(ptx);
  for (Output& by_product : outcome.by_products) {
    by_product.lowered_names = output.lowered_names;
    by_product.kernels = output.kernels;
  }

  std::string compiler_log = output.log.substr(0, ("\n" + output.log).find("\nptxas"));
  if (report != Report::unread) {
    const SplitLog parts = split_log(output.log, report == Report::kept);
    if (report == Report::absent || !parts.report.empty()) add_resources(output, ptx, parts.report);
    compiler_log = parts.compiler;
    output.log = parts.compiler + parts.assembler;
  }
  for (Output& by_product : outcome.by_products) by_product.log = compiler_log;
}

}  // namespace gpukern
