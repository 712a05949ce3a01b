#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/action.h"
#include "manifest/family.h"

namespace gpukern {

// One command may have this many variants, counted before `where` leaves any out.
constexpr std::uint64_t kMaxVariants = 1'000'000;
Error too_many_variants();

// A kernel's variants: each row, times the values of each parameter that the row leaves open. The last parameter varies
// fastest. A variant is worked out from its number when asked for, so a large matrix takes no room.
class Matrix {
 public:
  // Takes the rows, the conditions and the texts from `recipe`. The parameters are passed separately, so that they can
  // be moved. Throws an input error for whatever is wrong regardless of the variant: a value that fails a check, an
  // unknown name, a cycle, or too many variants.
  Matrix(std::vector<Parameter> parameters, const Recipe& recipe);

  // Returns the number of variants, with those that `where` leaves out.
  std::size_t size() const { return size_; }

  // Returns the parameters in the order of a variant's values.
  const std::vector<Parameter>& parameters() const { return parameters_; }
  bool depends_on_arch() const { return depends_on_arch_; }

  // Returns the values of a variant, or nothing if `where` leaves it out. Throws an input error if an expression or a
  // derived value's check fails, or if the recipe's texts would be too large once filled with these values.
  std::optional<Params> variant(std::size_t index, int arch) const;

  // Returns the condition that leaves a variant out, or null if none does. It throws as variant() does, but copies none
  // of the values.
  const Expression* failed_condition(std::size_t index, int arch) const;

 private:
  struct FixedRow {
    std::size_t first_variant = 0;
    std::map<std::size_t, Value> values;  // They are found by the parameter's slot.
  };

  // A `where` condition or a derived parameter, with the slots of its variables. The slot after the last parameter's
  // holds `arch`.
  struct Step {
    bool is_condition;
    std::size_t index;
    std::vector<std::size_t> slots;
  };

  // A variant as it is worked out. Each slot points to a value of the matrix, or to one that is kept here.
  struct Draft {
    std::vector<const Value*> values;
    Value arch;
    std::vector<Value> derived;
  };

  void add_rows(const std::vector<Row>& rows);
  void add_row(const Row& row, const std::map<std::size_t, ValueSet>& selections);
  void count_uses(const Recipe& recipe);
  std::vector<std::size_t> slots_of(const Expression& expression);
  void order_steps();
  void schedule(std::size_t slot, std::vector<char>& state);
  const Expression* work_out(std::size_t index, int arch, Draft& draft) const;
  const Expression* run_steps(Draft& draft) const;
  void refuse_too_much_text(const Draft& draft) const;
  Params known_values(const Draft& draft) const;

  std::vector<Parameter> parameters_;
  std::vector<Expression> where_;
  std::map<std::string, std::size_t> slots_;
  std::vector<FixedRow> rows_;
  std::vector<Step> steps_;
  TextTotal text_around_values_;
  std::vector<std::uint64_t> uses_;  // Each parameter fills this many places.
  std::size_t size_ = 0;
  bool depends_on_arch_ = false;
};

}  // namespace gpukern
