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
// In relocatable and debug code the functions are assembled by themselves, each with a time of its own.
#include "cubin/assembler_report.h"

#include <algorithm>
#include <map>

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

std::map<std::string, Resources> read_report(const std::vector<std::string_view>& lines) {
  std::map<std::string, Resources> by_kernel;
  Resources* kernel = nullptr;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::string_view line = lines[i];
    if (contains(line, ": Compiling entry function '")) {
      kernel = &by_kernel[std::string(split(line, "'")[1])];
    } else if (kernel != nullptr && is_properties(line)) {
      const bool stands_alone = i + 1 < lines.size() && is_time(lines[i + 1]);
      if (stands_alone) continue;
      kernel->stack_bytes = std::max(kernel->stack_bytes, figure(line, " bytes stack frame"));
      kernel->spill_bytes += figure(line, " bytes spill stores");
      kernel->spill_load_bytes += figure(line, " bytes spill loads");
    } else if (kernel != nullptr && contains(line, ": Used ")) {
      kernel->registers = figure(line, " registers");
      kernel->barriers = figure(line, " barriers");
      kernel->shared_bytes = figure(line, " bytes smem");
      kernel->stack_bytes = std::max(kernel->stack_bytes, figure(line, " bytes cumulative stack size"));
    }
  }
  return by_kernel;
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

  const std::map<std::string, Resources> by_kernel = read_report(report);
  for (Kernel& kernel : artifact.kernels) {
    if (const auto found = by_kernel.find(kernel.name); found != by_kernel.end()) kernel.resources = found->second;
  }
}

}  // namespace gpukern
