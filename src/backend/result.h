#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/request.h"
#include "base/outcome.h"
#include "base/tool.h"
#include "engine/action_result.h"

namespace gpukern {

std::string_view name_of(Status status);

// What became of one request, with all that the user is told about it.
struct Result : ActionResult {  // NOLINT(misc-no-recursion): a copy copies the units, which have none of their own.
  std::vector<Diagnostic> diagnostics;
  std::vector<std::string> sources;  // The request's text came from these files.
  Budget broken_budget;              // This is the request's budget if that is why the result has failed.

  // The driver needs these options beside the result's PTX, which does not hold them. An old bundle may not tell them.
  std::optional<std::string> assembler_options;

  // A link has the result of each of its units. That of a compiled file has only a name and the file's path.
  std::vector<Result> units;
  bool is_file = false;

  // Calls `visit` with this result, and with that of each unit that had to be compiled.
  void for_each_part(const std::function<void(const Result&)>& visit) const;

  const std::string& image() const { return output.image; }

  // Finds a kernel as Output::kernel_called() does.
  const Kernel& kernel_called(const std::string& wanted) const { return output.kernel_called(wanted, name); }

  // Returns a line such as "kernel for sm_80: compiled in 85 ms (tile.cuh changed)".
  std::string summary(bool with_reason) const;

  // Returns the compiler's log, in the user's files and lines.
  std::string log() const;

  // Makes the whole log one diagnostic. This is for a result whose action is not at hand, so that no tool can review
  // it.
  void keep_log_as_it_is();

  // Throws unless there is an image. The error says all that is known about why there is none.
  void require_image() const;
};

// Returns the assembler's options for the result's PTX. Throws a miss if it came from a bundle that does not tell them.
const std::string& assembler_options_of(const Result& result);

// If the result is PTX that needs assembler options, returns a fat binary that holds both, for the driver to load in
// place of the PTX. Otherwise returns nothing. Throws as assembler_options_of() does.
std::optional<std::string> ptx_with_its_options(const Result& result);

// Returns the result's output as the driver must load it, with any image from ptx_with_its_options() in place of PTX.
Output loadable_output(const Result& result);

}  // namespace gpukern
