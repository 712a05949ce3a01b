// The options that say what to compile, which the command line and the C interface share.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/backend.h"
#include "backend/targets.h"
#include "base/target.h"
#include "batch/workload.h"
#include "manifest/family.h"
#include "manifest/inputs.h"

namespace gpukern::ops {

// Says whether a workload also has what only a warm needs: the variants that `tune` has chosen for a manifest's
// kernels, and the units of a bundle's links.
enum class Extras { left_out, included };

// What to compile and for which architectures, in the words that the user gave. Its functions throw an input error for
// any mistake in those.
struct Selection {
  InputOptions inputs;
  std::vector<std::string> arch;
  std::string emit;
  std::string einsum;
  std::string shapes;
  std::string strides;

  // Applies one option. `name` must be in selection_table().
  void set(std::string_view name, const std::string& value);

  // Returns whether anything was given beyond the inputs themselves.
  bool has_options() const;

  // Returns what the selection says about targets. `unprefixed` is the output for an architecture such as 80, which
  // names none.
  TargetOptions targets(OutputKind unprefixed) const;

  // Returns all that the selection stands for. Its inputs may be sources and manifests, recordings, or bundles.
  std::unique_ptr<const Workload> workload(OutputKind unprefixed, Backend& backend,
                                           Extras extras = Extras::left_out) const;

  // Returns the kernels for an operation that runs them. Its inputs must be sources and manifests.
  std::vector<Family> families() const;
};

// Says what it means if an option is given several times.
enum class Repeats {
  never,    // It holds one value.
  adding,   // Each value is added to a list.
  per_key,  // It holds one value for each KEY of KEY=VALUE.
};

// An option of a selection, as the command line and the C interface both spell it.
struct SelectionSpec {
  std::string_view name;        // This is the option's name, without its dashes.
  std::string_view value_name;  // This is empty for a switch.
  Repeats repeats;
  std::string_view help;
  void (*apply)(Selection&, const std::string& value);
};

std::span<const SelectionSpec> selection_table();

}  // namespace gpukern::ops
