#pragma once

#include <memory>
#include <vector>

#include "spec/value.h"

namespace gpukern {

// A list of values that tells quickly whether one of them equals a given value, so that checking one long list against
// another is not quadratic. It is cheap to copy, and safe to ask from many threads.
class ValueSet {
 public:
  ValueSet() = default;
  ValueSet(std::vector<Value> values);  // Implicit, as it is the same list.

  // In the sense of Value::equals.
  bool contains(const Value& value) const;

  // The values, in the order in which they were given.
  const Value* begin() const;
  const Value* end() const;
  bool empty() const { return begin() == end(); }

 private:
  struct Content;

  std::shared_ptr<Content> content_;
};

}  // namespace gpukern
