// Lists a family's variants for one target, as measuring and tuning need them.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/action.h"
#include "manifest/family.h"
#include "manifest/matrix.h"

namespace gpukern {

// A parameter that is tuned, and the values that it may take.
struct TuningAxis {
  std::string name;
  std::vector<Value> values;
};

// Returns the parameters that have a `tune` field. If there are none, it returns those with several values, except for
// dtypes. Macros and parameters that rows give are never tuned. Values from the command line narrow an axis.
std::vector<TuningAxis> tuning_axes(const Family& family, Arch arch);

// A family's variants for one target, with some of its parameters given other values.
class VariantSet {
 public:
  // Says what becomes of a variant for which an expression or a derived value's check fails.
  enum class IfMistaken { refuse, leave_out };

  // Gives each axis's parameter the values of that axis. Throws as Matrix does, and for an axis that is no parameter.
  VariantSet(const Family& family, Target target, const std::vector<TuningAxis>& axes = {});

  // Returns the variants that `where` allows, in the order that a Plan has them.
  std::vector<Params> list(IfMistaken if_mistaken = IfMistaken::refuse) const;

  // Returns the variant's problem: its values that are neither tuned nor derived, sorted by name. Variants with equal
  // problems compute the same thing.
  Params problem_of(const Params& variant, const std::set<std::string>& tuned) const;

  // Builds the variant's request, and throws as build_request() does.
  Request request(Params variant) const;

  const Recipe& recipe() const { return recipe_; }
  const std::vector<Parameter>& parameters() const { return matrix_.parameters(); }

 private:
  std::string name_;
  Target target_;
  Recipe recipe_;
  Matrix matrix_;
  std::set<std::string> derived_;
};

// Returns those of a variant's values that have these names.
Params values_named(Params variant, const std::set<std::string>& names);

}  // namespace gpukern
