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
#include "cubin/assembler_report.h"

#include <map>
#include <set>

#include "cubin/ptx_kernels.h"
#include "cubin/resources.h"
#include "util/strings.h"

namespace gpukern {
namespace {

// The number before `unit` in `line`; 0 if the line has no such figure.
std::uint32_t figure(std::string_view line, std::string_view unit) {
  const std::size_t end = line.find(unit);
  if (end == std::string_view::npos) return 0;
  const std::string_view before = line.substr(0, end);
  return static_cast<std::uint32_t>(parse_integer(before.substr(before.rfind(' ') + 1)).value_or(0));
}

bool is_properties(std::string_view line) { return contains(line, " bytes stack frame, "); }

bool is_time(std::string_view line) { return line.starts_with("ptxas info") && contains(line, ": Compile time = "); }

// Notes with a code, such as (C7510) on serialised tensor instructions, are advice for the user and not part of it.
bool is_report(std::string_view line) {
  return is_properties(line) || (line.starts_with("ptxas info") && !contains(line, ": (C"));
}

// What it says of the code in each function's section.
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

}  // namespace

void extract_assembler_report(Artifact& artifact, bool keep_report) {
  const std::string log = std::move(artifact.compiler_log);
  artifact.compiler_log.clear();
  std::vector<std::string_view> report;
  bool in_assembler = false;  // It runs last.
  for (const std::string_view line : lines_of(log)) {
    in_assembler = in_assembler || line.starts_with("ptxas");
    const bool belongs_to_report = in_assembler && is_report(line);
    if (belongs_to_report) report.push_back(line);
    // Times would make equal compiles differ.
    if (is_time(line) || (belongs_to_report && !keep_report)) continue;
    (in_assembler ? artifact.assembler_log : artifact.compiler_log).append(line).append("\n");
  }

  if (report.empty()) return;
  const CubinFile cubin(artifact.cubin);
  const std::set<std::string_view> recursing = recursing_functions(artifact.ptx);
  std::map<const CubinFunction*, Resources> reported = read_report(report, cubin);
  for (Kernel& kernel : artifact.kernels) {
    const CubinFunction* const function = cubin.function(kernel.name);
    if (function == nullptr) continue;
    kernel.resources = resources_of(*function, [&](const CubinFunction& one) { return reported[&one]; });
    // Later assemblers do not mark this in optimised code, and leave the recursing function out of the stack.
    if (recursing.contains(kernel.name)) kernel.resources->stack_bytes = kUnboundedStack;
  }
}

}  // namespace gpukern
