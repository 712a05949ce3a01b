#include "worker/verbatim.h"

#include <vector>

#include "nvrtc/variables.h"
#include "util/strings.h"
#include "worker/hooks.h"

namespace gpukern {
namespace {

// A string as it stands in a PTX initialiser: "49, 50, 58".
std::string as_byte_list(std::string_view text) {
  std::vector<std::string> bytes;
  for (const char character : text) bytes.push_back(std::to_string(character));
  return join(bytes, ", ");
}

bool holds_hidden_names(const std::string& ptx) {
  return contains(ptx, Roots::kHiddenPrefix) || contains(ptx, as_byte_list(Roots::kHiddenPrefix)) ||
         contains(ptx, as_byte_list(Verbatim::kNameMask.substr(0, Verbatim::kShortestMask)));
}

}  // namespace

void split_log(Artifact& artifact) {
  const std::size_t start = ("\n" + artifact.compiler_log).find("\nptxas");
  if (start == std::string::npos || artifact.cubin.empty()) return;
  artifact.assembler_log = artifact.compiler_log.substr(start);
  artifact.compiler_log.resize(start);
}

void add_unknown_variables(Dependencies& dependencies) {
  for (const std::string& name : variables_asked_for()) {
    if (effect_of_variable(name) == VariableEffect::unknown) dependencies.push_back({name, PathKind::variable});
  }
}

std::string find_departure(const Job& job, Observer& observer, const Compilation& compilation) {
  const Verbatim& verbatim = *job.request.verbatim;
  for (const Dependency& dependency : compilation.dependencies) {
    if (verbatim.is_debug && dependency.kind == PathKind::file) {
      return "debug information holds the time of " + job.roots.real_path(dependency.path);
    }
  }
  if (const std::string& path = observer.recorder().first_mended(); !path.empty()) {
    return path + " has a byte-order mark, or a line that ends in CR alone";
  }
  const bool has_hidden_names = job.roots.all().size() > 1 || verbatim.masks_name;
  const bool may_use_paths = observer.references().uses_paths() || !observer.references().were_listed();
  const bool shows_them = (has_hidden_names && may_use_paths) || holds_hidden_names(compilation.artifact.ptx);
  return std::string(shows_them ? kShowsHiddenNames : "");
}

}  // namespace gpukern
