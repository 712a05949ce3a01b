// Lists of the values of a parameter: cutting one out of a text, and searching one.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "expr/value.h"

namespace gpukern {

// Cuts the `a,b,c` of --each at its commas, and trims the values. A comma in brackets, in quotes or among a template's
// arguments belongs to its value, as in `{1,2},{3,4}` or `pair<int,int>,float`, unless they do not balance.
std::vector<std::string_view> split_value_list(std::string_view text);

// A list of values that tells quickly whether one of them equals a given value, so that checking one long list against
// another is not quadratic. It is cheap to copy, and safe to ask from many threads.
class ValueSet {
 public:
  ValueSet() = default;
  ValueSet(std::vector<Value> values);  // This is implicit, since a set is the same list.

  // Returns whether a member equals `value` in the sense of Value::equals.
  bool contains(const Value& value) const;

  // These give the values in the order in which they were given.
  const Value* begin() const;
  const Value* end() const;
  bool empty() const { return begin() == end(); }

 private:
  struct Content;

  std::shared_ptr<Content> content_;
};

}  // namespace gpukern
