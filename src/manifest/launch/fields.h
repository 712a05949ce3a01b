// The parts from which a launch is read. A field is read once, and evaluated later for each variant and size.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "expr/json_field.h"
#include "expr/scalar.h"
#include "manifest/launch/launch.h"

namespace gpukern {

// A part of a launch that is known only once the variant and the size are. Calling it may throw an input error that
// names its field.
template <typename T>
using Deferred = std::function<T(const Scope&)>;

// The steps that make a T. Each sets what one field of the manifest says.
template <typename T>
using Steps = std::vector<std::function<void(T&, const Scope&)>>;

// Returns `start` with every step applied to it.
template <typename T>
T made_by(const Steps<T>& steps, const Scope& scope, T start = {}) {
  for (const auto& step : steps) step(start, scope);
  return start;
}

// Adds a step that sets `member` to what `make` returns for the scope.
template <typename T, typename Member, typename Make>
void add_step(Steps<T>& steps, Member T::* member, const Make& make) {
  steps.emplace_back([member, make](T& made, const Scope& scope) { made.*member = static_cast<Member>(make(scope)); });
}

// Throws an input error if the object has no such field.
JsonField required_field(const JsonField& object, const char* name);

// Reads the simplest parts of a launch, and notes the names that they use.
class LaunchFields {
 public:
  // Reads a number, or a string with an expression. count() and integer() do too, but demand a whole number in range.
  Deferred<Exact> number(const JsonField& field);
  Deferred<std::uint64_t> count(const JsonField& field, std::uint64_t least, std::uint64_t most);
  Deferred<std::int64_t> integer(const JsonField& field);

  // Reads one to three counts, for x, y and z. Those that are left out are 1.
  Deferred<std::array<unsigned, 3>> extent(const JsonField& field, const std::array<unsigned, 3>& largest);

  // Reads a string with $KEY$ placeholders.
  Deferred<std::string> text(const JsonField& field);

  const std::set<std::string>& keys() const { return keys_; }
  void add_keys_of(const LaunchFields& other) { keys_.insert(other.keys_.begin(), other.keys_.end()); }

 private:
  template <typename Integer>
  Deferred<Integer> whole_number(const JsonField& field, Integer least, Integer most);

  std::set<std::string> keys_;
};

}  // namespace gpukern
