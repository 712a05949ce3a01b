#include "manifest/launch/space.h"

#include <vector>

namespace gpukern {
namespace {

template <typename Work>
auto at_place(const std::string& place, const Work& work) try {
  return work();
} catch (const Error& error) {
  throw Error(error.kind(), place + ": " + error.cause(), error.fix());
}

class SpaceReader {
 public:
  explicit SpaceReader(LaunchFields& fields) : fields_(fields) {}

  Deferred<LaunchGeometry> read(const JsonField& field, const std::optional<JsonField>& block) {
    field.refuse_fields_other_than({"mapping", "dense", "sparse", "order", "range_check"});
    const auto dense = field.find("dense");
    const auto sparse = field.find("sparse");
    if (dense.has_value() == sparse.has_value()) {
      throw field.error("the space is neither dense nor sparse",
                        R"(give it either "dense" with its dimensions, or "sparse" with the length of its list)");
    }
    const std::vector<JsonField> dimensions = dense ? dense->elements() : std::vector{*sparse};

    Steps<IterationSpace> steps;
    add_step(steps, &IterationSpace::mapping, read_mapping(field, dimensions.size()));
    for (const JsonField& dimension : dimensions) {
      steps.emplace_back([bounds = read_dimension(dimension)](IterationSpace& made, const Scope& scope) {
        made.dimensions.push_back(made_by(bounds, scope));
      });
    }
    const auto order = field.find("order");
    for (const JsonField& item : order ? order->elements() : std::vector<JsonField>{}) {
      steps.emplace_back([number = fields_.count(item, 0, dimensions.size() - 1)](
                             IterationSpace& made, const Scope& scope) { made.order.push_back(number(scope)); });
    }
    if (block) add_step(steps, &IterationSpace::block, fields_.extent(*block, LaunchLimits{}.block));
    if (const auto check = field.find("range_check"))
      add_step(steps, &IterationSpace::has_range_check, fields_.count(*check, 0, 1));

    return [steps, is_sparse = sparse.has_value(), place = field.place()](const Scope& scope) {
      const IterationSpace space = made_by(steps, scope, {.is_sparse = is_sparse});
      return at_place(place, [&] { return calculate_launch(space); });
    };
  }

 private:
  Deferred<ThreadMapping> read_mapping(const JsonField& space, std::size_t rank) {
    const JsonField field = required_field(space, "mapping");
    const auto mapping_named = [rank, place = field.place()](const std::string& name) {
      return at_place(place, [&] {
        const ThreadMapping mapping = parse_mapping(name);
        check_rank(mapping, rank);
        return mapping;
      });
    };
    if (field.string().find('$') == std::string::npos) mapping_named(field.string());
    return [mapping_named, name = fields_.text(field)](const Scope& scope) { return mapping_named(name(scope)); };
  }

  Steps<SpaceDimension> read_dimension(const JsonField& field) {
    Steps<SpaceDimension> steps;
    const auto add = [&](std::int64_t SpaceDimension::* member, const JsonField& bound) {
      add_step(steps, member, fields_.integer(bound));
    };
    if (field.kind() == JsonNode::Kind::object) {
      field.refuse_fields_other_than({"start", "stop", "step", "dependent"});
      add(&SpaceDimension::stop, required_field(field, "stop"));
      if (const auto start = field.find("start")) add(&SpaceDimension::start, *start);
      if (const auto step = field.find("step")) add(&SpaceDimension::step, *step);
      if (const auto dependent = field.find("dependent"))
        add_step(steps, &SpaceDimension::is_dependent, fields_.count(*dependent, 0, 1));
      return steps;
    }
    const std::vector<JsonField> bounds = field.elements();
    if (bounds.empty() || bounds.size() > 3)
      throw field.error("expected one to three numbers", "write STOP, [START, STOP] or [START, STOP, STEP]");
    if (bounds.size() > 1) add(&SpaceDimension::start, bounds[0]);
    add(&SpaceDimension::stop, bounds[bounds.size() > 1 ? 1 : 0]);
    if (bounds.size() > 2) add(&SpaceDimension::step, bounds[2]);
    return steps;
  }

  LaunchFields& fields_;
};

}  // namespace

Deferred<LaunchGeometry> read_space(const JsonField& space, const std::optional<JsonField>& block,
                                    LaunchFields& fields) {
  LaunchFields own;
  const Deferred<LaunchGeometry> geometry = SpaceReader(own).read(space, block);
  if (own.keys().empty()) geometry({});
  fields.add_keys_of(own);
  return geometry;
}

}  // namespace gpukern
