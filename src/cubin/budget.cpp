#include "cubin/budget.h"

#include <fmt/core.h>

#include "cubin/resources.h"
#include "util/symbols.h"

namespace gpukern {

std::vector<std::string> budget_breaches(const std::vector<Kernel>& kernels, const Budget& budget) {
  std::vector<std::string> breaches;
  for (const Kernel& kernel : kernels) {
    if (!kernel.resources) continue;
    const auto check = [&](const char* name, std::uint32_t figure, std::optional<std::uint32_t> ceiling) {
      if (!ceiling || figure <= *ceiling) return;
      const std::string amount = figure == kUnboundedStack ? "recursion, and so unbounded" : std::to_string(figure);
      breaches.push_back(
          fmt::format("{} has {} {}, over its budget of {}", demangle(kernel.name), amount, name, *ceiling));
    };
    check("registers", kernel.resources->registers, budget.registers);
    check("spill_bytes", kernel.resources->spill_bytes, budget.spill_bytes);
    check("shared_bytes", kernel.resources->shared_bytes, budget.shared_bytes);
    check("stack_bytes", kernel.resources->stack_bytes, budget.stack_bytes);
  }
  return breaches;
}

}  // namespace gpukern
