#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>

#include "spec/json_field.h"
#include "spec/launch.h"

namespace gpukern {

// A part of a launch that is known only once the variant and the size are. It throws an input error at its place.
template <typename T>
using Deferred = std::function<T(const Scope&)>;

// Reads the simplest parts of a launch, and notes the names that they use.
class LaunchFields {
 public:
  // A number, or a string with an expression.
  Deferred<Exact> number(const JsonField& field);
  Deferred<std::uint64_t> count(const JsonField& field, std::uint64_t least, std::uint64_t most);

  // A string with $KEY$ placeholders.
  Deferred<std::string> text(const JsonField& field);

  const std::set<std::string>& keys() const { return keys_; }

 private:
  std::set<std::string> keys_;
};

}  // namespace gpukern
