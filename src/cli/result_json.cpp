#include "cli/result_json.h"

#include "cli/json.h"
#include "cubin/occupancy.h"
#include "cubin/resources.h"
#include "util/symbols.h"

namespace gpukern {
namespace {

Json kernel_json(const Kernel& kernel, Arch arch) {
  Json json{{"name", kernel.name}, {"demangled", demangle(kernel.name)}};
  if (kernel.resources) {
    json["registers"] = kernel.resources->registers;
    json["shared_bytes"] = kernel.resources->shared_bytes;
    json["spill_bytes"] = kernel.resources->spill_bytes;
    json["spill_load_bytes"] = kernel.resources->spill_load_bytes;
    json["stack_bytes"] =
        kernel.resources->stack_bytes == kUnboundedStack ? Json() : Json(kernel.resources->stack_bytes);
    json["barriers"] = kernel.resources->barriers;
  }
  json["parameter_sizes"] = kernel.parameter_sizes;
  json["parameter_bytes"] = kernel.parameter_bytes;
  if (kernel.max_threads != 0) json["max_threads"] = kernel.max_threads;
  if (const auto occupancy = theoretical_occupancy(kernel, arch)) {
    json["occupancy"] = occupancy->fraction;
    json["occupancy_block_size"] = occupancy->block_size;
    json["occupancy_limited_by"] = occupancy->limited_by;
  }
  return json;
}

Json paths_of(const Result& result, PathKind kind) {
  Json paths = Json::array();
  if (!result.dependencies) return paths;
  for (const Dependency& dependency : *result.dependencies) {
    if (dependency.kind == kind) paths.push_back(result.roots.real_path(dependency.path));
  }
  return paths;
}

}  // namespace

std::string result_json(const Result& result, const ResultExtras& extras) {
  Json json{{"name", result.name},
            {"params", object_of(result.params)},
            {"arch", result.target.name()},
            {"nvrtc", result.compiler_version},
            {"status", name_of(result.status)},
            {"reason", result.reason},
            {"key", result.key.hex()},
            {"log", result.log()},
            {"lowered_names", object_of(result.artifact.lowered_names)},
            {"kernels", Json::array()},
            {"compile_ms", result.compile_ms}};
  for (const Kernel& kernel : result.artifact.kernels)
    json["kernels"].push_back(kernel_json(kernel, result.target.arch));

  if (result.failure) {
    // What a script prints first when a result has failed must say why it did.
    const std::string error =
        result.failure->cause.empty() ? "it does not compile" : result.failure->error().cause_and_fix();
    json["error"] = error;
    json["reason"] = error;
    if (!result.failure->cause.empty()) json["log"] = result.log() + "error: " + error + "\n";
  }
  if (!extras.output.empty()) json["output"] = extras.output;
  if (extras.dependencies) {
    json["dependencies"] = paths_of(result, PathKind::file);
    json["not_found"] = paths_of(result, PathKind::missing);
  }
  if (extras.source) json["source"] = *extras.source;
  return json_text(json);
}

}  // namespace gpukern
