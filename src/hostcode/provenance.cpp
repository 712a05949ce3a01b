#include "hostcode/provenance.h"

#include "base/paths.h"
#include "base/strings.h"
#include "hostcode/keywords.h"

namespace gpukern::hostcode {
namespace {

bool is_library_header(std::string_view name) {
  // A project may have a folder called cuda, but not with names like these in it.
  if (consume_prefix(name, "cuda/")) return name.starts_with("std/") || name.starts_with("__") || !contains(name, ".");
  return is_among(name.substr(0, name.find('/')),
                  {"cccl", "cooperative_groups", "cooperative_groups.h", "cub", "thrust"}) ||
         name == "nv/target" || name.starts_with("nv/detail/");
}

}  // namespace

Provenance provenance_of(std::string_view path, const std::vector<Root>& roots) {
  Provenance provenance = Provenance::user;
  for (const Root& root : roots) {
    const auto name = path_below(root.visible, path);
    if (!name) continue;
    if (is_library_header(*name)) return Provenance::library;
    if (root.role == Root::Role::toolkit) provenance = Provenance::toolkit;
  }
  return provenance;
}

}  // namespace gpukern::hostcode
