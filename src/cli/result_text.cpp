#include "cli/result_text.h"

#include <fmt/core.h>

#include "cli/table.h"
#include "cubin/occupancy.h"
#include "cubin/resources.h"
#include "util/paths.h"
#include "util/strings.h"
#include "util/symbols.h"
#include "util/units.h"

namespace gpukern {
namespace {

std::string describe_occupancy(const Kernel& kernel, Arch arch) {
  const auto occupancy = theoretical_occupancy(kernel, arch);
  if (!occupancy) return "unknown";
  return fmt::format("{:.0f}% with {} of {}, limited by {}", 100 * occupancy->fraction,
                     counted(occupancy->blocks, "block"), counted(occupancy->block_size, "thread"),
                     occupancy->limited_by);
}

std::string kernels_text(const Result& result) {
  if (result.artifact.kernels.empty()) return "";
  const bool has_cubin = result.target.output == Output::cubin;
  Table table = has_cubin
                    ? Table({"kernel", "parameters", "registers", "shared", "spills", "stack", "occupancy"}, "lrrrrrl")
                    : Table({"kernel", "parameters"}, "lr");
  for (const Kernel& kernel : result.artifact.kernels) {
    Table::Row row{source_name_of(kernel.name),
                   fmt::format("{} in {} B", kernel.parameter_sizes.size(), kernel.parameter_bytes)};
    if (const auto& used = kernel.resources) {
      row.push_back(std::to_string(used->registers));
      for (const auto bytes : {used->shared_bytes, used->spill_bytes, used->stack_bytes})
        row.push_back(bytes == kUnboundedStack ? "unbounded" : fmt::format("{} B", bytes));
      row.push_back(describe_occupancy(kernel, result.target.arch));
    }
    table.add(row);
  }
  std::string text = "\n" + table.text("  ");
  if (!has_cubin) {
    text += fmt::format("  Registers, spills and occupancy need a cubin: compile and inspect with --arch sm_{}.\n",
                        result.target.arch.name());
  }
  return text;
}

std::string dependencies_text(const Result& result, bool every_dependency) {
  if (!result.dependencies) return "";
  std::string list;
  std::size_t own = 0;
  std::size_t toolkit = 0;
  std::size_t absent = 0;
  for (const Dependency& dependency : *result.dependencies) {
    if (dependency.kind != PathKind::file && dependency.kind != PathKind::missing) continue;
    const bool is_absent = dependency.kind == PathKind::missing;
    const bool is_own = !is_absent && !Roots::is_in_toolkit(dependency.path);
    ++(is_own ? own : is_absent ? absent : toolkit);
    if (!is_own && !every_dependency) continue;
    list += fmt::format("    {}{}\n", display_path(result.roots.real_path(dependency.path)),
                        is_absent ? " (not found)" : "");
  }
  if (own + toolkit + absent == 0) return "\n  It depends on no header on disk.\n";
  return fmt::format("\n  It {} on {} of your own, {} of the toolkit's, and {} staying absent{}\n{}",
                     result.status == Status::miss ? "last depended" : "depends", counted(own, "header"), toolkit,
                     counted(absent, "path"), every_dependency || toolkit + absent == 0 ? ":" : " (-v lists them all)",
                     list);
}

}  // namespace

std::string result_text(const Result& result, bool every_dependency) {
  const std::string why = result.failure ? result.failure->cause : result.reason;
  std::string text = fmt::format("{}: {}{}{}\n", result.label(), name_of(result.status), why.empty() ? "" : ": ", why);
  text += fmt::format("  key       {}\n", result.key.hex());
  if (!result.compiler_version.empty()) text += fmt::format("  compiler  NVRTC {}\n", result.compiler_version);
  if (!result.image().empty()) {
    text += fmt::format("  image     {}, compiled in {}\n", format_bytes(result.image().size()),
                        format_duration(std::chrono::milliseconds(result.compile_ms)));
  }
  for (const auto& [name, symbol] : result.artifact.lowered_names)
    text += fmt::format("  name      {} is {}\n", name, symbol);
  return text + kernels_text(result) + dependencies_text(result, every_dependency);
}

}  // namespace gpukern
