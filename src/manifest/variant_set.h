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

// The parameters with `tune`. If there are none: those with several values, but for dtypes and macros. Values from the
// command line narrow an axis.
std::vector<TuningAxis> tuning_axes(const Family& family, Arch arch);

// A family's variants for one target, with some of its parameters given other values.
class VariantSet {
 public:
  // What becomes of a variant for which an expression or a derived value's check fails.
  enum class IfMistaken { refuse, leave_out };

  // Throws as Matrix does, and for an axis that is no parameter.
  VariantSet(const Family& family, Target target, const std::vector<TuningAxis>& axes = {});

  // Those that `where` allows, in the order of a plan.
  std::vector<Params> list(IfMistaken if_mistaken = IfMistaken::refuse) const;

  // The variant's values that are neither tuned nor derived, sorted by name. Variants with equal problems do one job.
  Params problem_of(const Params& variant, const std::set<std::string>& tuned) const;

  // Throws as build_request does.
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

// Those of a variant's values that have these names.
Params values_named(Params variant, const std::set<std::string>& names);

}  // namespace gpukern
