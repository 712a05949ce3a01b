#include "manifest/launch/launch.h"

#include <fmt/core.h>

#include <limits>

#include "base/units.h"
#include "manifest/launch/arguments.h"
#include "manifest/launch/fields.h"
#include "manifest/launch/space.h"

namespace gpukern {
namespace {

using Kind = JsonNode::Kind;

constexpr std::uint64_t kMostWork = std::numeric_limits<std::int64_t>::max();

std::vector<std::uint64_t> read_sizes(const JsonField& field) {
  std::vector<std::uint64_t> sizes;
  for (const JsonField& item : field.elements()) {
    const auto size = parse_size(item.string_or_number());
    if (!size) throw item.error("expected a size", R"(write a whole number, or one such as "64K" or "256M")");
    sizes.push_back(*size);
  }
  return sizes;
}

class LaunchReader {
 public:
  explicit LaunchReader(std::string folder) : arguments_(std::move(folder), fields_) {}

  Launch read(const JsonField& launch) {
    launch.refuse_fields_other_than(
        {"kernel", "grid", "space", "block", "shared_bytes", "args", "sizes", "bytes", "flops", "reference"});
    const auto space = launch.find("space");
    if (!space && !launch.find("grid")) throw launch.error("there is no \"grid\"", R"(add that field, or a "space")");
    if (!space) required_field(launch, "block");
    Steps<LaunchCase> steps;
    add_step(steps, &LaunchCase::call,
             [call = read_call(launch, space)](const Scope& scope) { return made_by(call, scope); });
    if (const auto args = launch.find("args")) {
      for (const JsonField& field : args->elements()) {
        steps.emplace_back([argument = arguments_.read(field)](LaunchCase& made, const Scope& scope) {
          made.arguments.push_back(made_by(argument, scope, {.name = fmt::format("args[{}]", made.arguments.size())}));
        });
      }
    }
    if (const auto bytes = launch.find("bytes"))
      add_step(steps, &LaunchCase::bytes, fields_.count(*bytes, 0, kMostWork));
    if (const auto flops = launch.find("flops"))
      add_step(steps, &LaunchCase::flops, fields_.count(*flops, 0, kMostWork));

    const auto reference = launch.find("reference");
    if (reference.has_value() != arguments_.expects_reference()) {
      throw launch.error(reference ? "no argument expects the reference's output" : "there is no \"reference\" kernel",
                         R"(write both "reference" and an argument with "expect": "reference", or neither)");
    }
    if (reference) {
      steps.emplace_back([call = read_reference(*reference, space)](LaunchCase& made, const Scope& scope) {
        made.reference = made_by(call, scope, made.call);
      });
    }
    const auto sizes = launch.find("sizes");
    return {sizes ? read_sizes(*sizes) : std::vector<std::uint64_t>{}, fields_.keys(),
            [steps](const Scope& scope) { return made_by(steps, scope); }};
  }

 private:
  // `space` gives the grid, unless the call has one.
  Steps<KernelCall> read_call(const JsonField& call, const std::optional<JsonField>& space) {
    const auto grid = call.find("grid");
    const auto block = call.find("block");
    if (grid && call.find("space")) throw call.error(R"(there is both a "grid" and a "space")", "keep one of them");
    Steps<KernelCall> steps;
    if (const auto kernel = call.find("kernel")) add_step(steps, &KernelCall::kernel, fields_.text(*kernel));
    if (space && !grid) {
      steps.emplace_back([geometry_for = read_space(*space, block, fields_)](KernelCall& made, const Scope& scope) {
        const LaunchGeometry geometry = geometry_for(scope);
        made.grid = geometry.grid;
        made.block = geometry.block;
      });
    } else {
      if (grid) add_step(steps, &KernelCall::grid, fields_.extent(*grid, LaunchLimits{}.grid));
      if (block) add_step(steps, &KernelCall::block, fields_.extent(*block, LaunchLimits{}.block));
    }
    if (const auto shared = call.find("shared_bytes")) {
      add_step(steps, &KernelCall::shared_bytes, fields_.count(*shared, 0, kGibibyte));
    }
    return steps;
  }

  Steps<KernelCall> read_reference(const JsonField& reference, const std::optional<JsonField>& launch_space) {
    if (reference.kind() != Kind::object) {
      Steps<KernelCall> steps;
      add_step(steps, &KernelCall::kernel, fields_.text(reference));
      return steps;
    }
    reference.refuse_fields_other_than({"kernel", "grid", "space", "block", "shared_bytes"});
    required_field(reference, "kernel");
    // With another block, the launch's space needs another grid.
    const auto space = reference.find("space");
    return read_call(reference, space || !reference.find("block") ? space : launch_space);
  }

  LaunchFields fields_;
  ArgumentReader arguments_;
};

}  // namespace

std::shared_ptr<const Launch> read_launch(const JsonField& launch, const std::string& folder) {
  return std::make_shared<const Launch>(LaunchReader(folder).read(launch));
}

Scope launch_scope(const std::vector<Parameter>& parameters, const Params& variant, int arch, int multiprocessors,
                   std::optional<std::uint64_t> size) {
  std::map<std::string_view, const Parameter*> by_name;
  for (const Parameter& parameter : parameters) by_name.emplace(parameter.name, &parameter);
  Scope scope;
  for (const auto& [name, text] : variant) {
    const Parameter* const parameter = by_name[name];
    const Value value = Value::untyped(text);
    scope.emplace(name, parameter == nullptr ? value : parameter->typed(value, parameter->place));
  }
  scope.emplace("arch", Value::of(arch));
  scope.emplace("multiprocessors", Value::of(multiprocessors));
  if (size) scope.emplace("size", Value::of(static_cast<std::int64_t>(*size)));
  return scope;
}

}  // namespace gpukern
