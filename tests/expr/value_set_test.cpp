#include <doctest/doctest.h>

#include <algorithm>
#include <vector>

#include "expr/value_list.h"
#include "seeded.h"

namespace gpukern {
namespace {

std::vector<Value> values_of_every_type() {
  std::vector<Value> values;
  const JsonNode list = parse_json(R"([0, 1, 8, 16, 1.0, 0.5, 5e-1, true, false, "1", "true", "f32", "float", "x",
                                      [1, 2], "{1, 2}", 18446744073709551615])",
                                   "");
  values.reserve(list.children.size());
  for (const JsonNode& node : list.children) values.push_back(Value::of(node));
  for (const char* text : {"0", "1", " 1", "010", "0x10", "1.0", "0.5f", "true", "TRUE", "f32", "float", "x", "[1,2]",
                           "{1, 2}", "18446744073709551615"})
    values.push_back(Value::untyped(text));
  for (const char* name : {"f32", "i32"}) values.push_back(Value::untyped(name).converted_to(ValueType::dtype));
  return values;
}

}  // namespace

TEST_CASE("a set of values contains what one of them equals") {
  const std::vector<Value> values = values_of_every_type();
  Seeded random(1);
  for (int i = 0; i < 300; ++i) {
    std::vector<Value> members(random.below(4));
    for (Value& member : members) member = random.one_of(values);
    const ValueSet set = members;
    for (const Value& value : values) {
      INFO(value.text);
      REQUIRE(set.contains(value) ==
              std::ranges::any_of(members, [&](const Value& member) { return member.equals(value); }));
    }
  }
}

}  // namespace gpukern
