#include "manifest/matrix.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/spelling.h"
#include "base/strings.h"

namespace gpukern {
namespace {

constexpr char kUnvisited = 0;
constexpr char kOnPath = 1;
constexpr char kScheduled = 2;
constexpr std::size_t kLongestLabelled = 4096;

Error no_row_selected(const std::vector<Parameter>& parameters, const Row& example) {
  std::vector<std::string> places;
  for (const Parameter& parameter : parameters) {
    const auto is_named = [&](const auto& value) { return value.first == parameter.name; };
    if (parameter.selects_rows && std::ranges::any_of(example.values, is_named)) places.push_back(parameter.place);
  }
  return {ErrorKind::input, fmt::format("{}: no row has that value (see {})", join(places, ", "), example.place),
          "choose the values of one of the rows, or add a row"};
}

}  // namespace

Error too_many_variants() {
  return {ErrorKind::input,
          "there are more variants than the limit of 1,000,000 for one command, counted before `where`",
          "list fewer values, or fix some with --set and run several commands"};
}

Matrix::Matrix(std::vector<Parameter> parameters, const Recipe& recipe)
    : parameters_(std::move(parameters)), where_(recipe.where) {
  for (Parameter& parameter : parameters_) {
    slots_.emplace(parameter.name, slots_.size());
    for (Value& value : parameter.values) value = parameter.accept(value, parameter.place);
  }
  add_rows(recipe.rows);
  order_steps();
  count_uses(recipe);
}

void Matrix::add_rows(const std::vector<Row>& rows) {
  std::map<std::size_t, ValueSet> selections;  // A row must have one of these values in each slot.
  for (const Row& row : rows) {
    for (const auto& value : row.values) {
      const auto [slot, is_new] = slots_.emplace(value.first, slots_.size());
      if (is_new) parameters_.push_back({value.first, row.place});
      if (const Parameter& parameter = parameters_[slot->second]; parameter.selects_rows)
        selections.try_emplace(slot->second, parameter.values);
    }
  }
  for (const Row& row : rows) add_row(row, selections);
  if (rows.empty()) add_row({}, selections);
  if (rows_.empty()) throw no_row_selected(parameters_, rows.front());
}

void Matrix::add_row(const Row& row, const std::map<std::size_t, ValueSet>& selections) {
  FixedRow fixed{size_};
  for (const auto& [name, given] : row.values) {
    const std::size_t slot = slots_.at(name);
    const Parameter& parameter = parameters_[slot];
    const Value& value = fixed.values[slot] = parameter.accept(given, row.place);
    if (parameter.selects_rows && !selections.at(slot).contains(value)) return;
  }

  std::uint64_t variants = 1;
  for (std::size_t slot = 0; slot < parameters_.size(); ++slot) {
    const Parameter& parameter = parameters_[slot];
    if (fixed.values.contains(slot) || parameter.expression) continue;
    if (parameter.values.empty()) {
      throw Error(ErrorKind::input,
                  fmt::format("{}: {} has no value", row.place.empty() ? parameter.place : row.place, parameter.name),
                  fmt::format("give it values, a default or an expr, name it in every row, or use --set {}=VALUE",
                              parameter.name));
    }
    variants = std::min(variants * parameter.values.size(), kMaxVariants + 1);
  }
  size_ += variants;
  if (size_ > kMaxVariants) throw too_many_variants();
  rows_.push_back(std::move(fixed));
}

void Matrix::count_uses(const Recipe& recipe) {
  KeyUses uses;
  for (const Parameter& parameter : parameters_) {
    if (!parameter.is_macro) uses.emplace(parameter.name, 0);
  }
  text_around_values_ = recipe.count_uses(uses);
  for (const Parameter& parameter : parameters_) uses_.push_back(uses[parameter.name]);
}

std::vector<std::size_t> Matrix::slots_of(const Expression& expression) {
  std::vector<std::size_t> slots;
  for (const std::string& name : expression.variables()) {
    if (const auto found = slots_.find(name); found != slots_.end()) {
      slots.push_back(found->second);
    } else if (name == "arch") {
      depends_on_arch_ = true;
      slots.push_back(parameters_.size());
    } else {
      std::vector<std::string> names{"arch"};
      for (const Parameter& parameter : parameters_) names.push_back(parameter.name);
      const auto similar = name.size() > 1 ? nearest(name, names) : std::nullopt;
      throw expression.error("unknown name " + name,
                             similar ? fmt::format("did you mean {}?", *similar)
                                     : "declare it in params, or if it is a string, put it in single quotes");
    }
  }
  return slots;
}

// Each condition comes as early as it can, so that it guards what it does not need: `W != 0` protects `64 / W`.
void Matrix::order_steps() {
  std::vector<char> state(parameters_.size(), kUnvisited);
  std::vector<Step> conditions;
  conditions.reserve(where_.size());
  for (std::size_t i = 0; i < where_.size(); ++i) conditions.push_back({true, i, slots_of(where_[i])});
  for (Step& condition : conditions) {
    for (const std::size_t slot : condition.slots) schedule(slot, state);
    steps_.push_back(std::move(condition));
  }
  for (std::size_t slot = 0; slot < parameters_.size(); ++slot) schedule(slot, state);
}

// The search is depth first, with a stack of its own, as a chain of derived values may be as long as the manifest.
void Matrix::schedule(std::size_t slot, std::vector<char>& state) {
  std::vector<std::pair<Step, std::size_t>> path;  // Each step, and how many of its inputs have been visited.
  const auto visit = [&](std::size_t next) {
    if (next == parameters_.size() || !parameters_[next].expression || state[next] == kScheduled) return;
    if (state[next] == kOnPath) {
      std::string cycle;
      const auto start = std::ranges::find(path, next, [](const auto& entry) { return entry.first.index; });
      for (auto entry = start; entry != path.end(); ++entry) cycle += parameters_[entry->first.index].name + " -> ";
      throw parameters_[next].expression->error("there is a cycle: " + cycle + parameters_[next].name,
                                                "give one of them values instead of an expr");
    }
    state[next] = kOnPath;
    path.emplace_back(Step{false, next, slots_of(*parameters_[next].expression)}, 0);
  };
  for (visit(slot); !path.empty();) {
    auto& [step, visited] = path.back();
    if (visited < step.slots.size()) {
      visit(step.slots[visited++]);
    } else {
      state[step.index] = kScheduled;
      steps_.push_back(std::move(step));
      path.pop_back();
    }
  }
}

std::optional<Params> Matrix::variant(std::size_t index, int arch) const {
  Draft draft;
  if (work_out(index, arch, draft) != nullptr) return std::nullopt;
  return known_values(draft);
}

const Expression* Matrix::failed_condition(std::size_t index, int arch) const {
  Draft draft;
  return work_out(index, arch, draft);
}

// Returns the condition that fails, if one does.
const Expression* Matrix::work_out(std::size_t index, int arch, Draft& draft) const {
  const FixedRow& row = *std::prev(std::ranges::upper_bound(rows_, index, {}, &FixedRow::first_variant));
  draft.arch = Value::of(arch);
  draft.values.resize(parameters_.size() + 1);
  draft.values.back() = &draft.arch;
  for (const auto& [slot, value] : row.values) draft.values[slot] = &value;

  std::size_t rest = index - row.first_variant;
  for (std::size_t slot = parameters_.size(); slot-- > 0;) {
    const std::vector<Value>& choices = parameters_[slot].values;
    if (draft.values[slot] != nullptr || choices.empty()) continue;
    draft.values[slot] = &choices[rest % choices.size()];
    rest /= choices.size();
  }

  try {
    const Expression* const failed = run_steps(draft);
    if (failed == nullptr) refuse_too_much_text(draft);
    return failed;
  } catch (const Error& error) {
    Params known = known_values(draft);
    // Nobody knows a variant by a value of many pages, and labelling it would delay the refusal of too much text.
    std::erase_if(known, [](const auto& value) { return value.second.size() > kLongestLabelled; });
    if (depends_on_arch_) known.emplace_back("arch", draft.arch.text);
    throw Error(error.kind(), error.cause() + (known.empty() ? "" : variant_label(", in the variant ", known)),
                error.fix());
  }
}

const Expression* Matrix::run_steps(Draft& draft) const {
  draft.derived.reserve(steps_.size() - where_.size());  // The slots point into it.
  TextTotal derived_text;                                // Each derived value may be a copy of a long one.
  std::vector<const Value*> arguments;
  std::vector<std::size_t> unchecked;
  for (const Step& step : steps_) {
    arguments.clear();
    for (const std::size_t slot : step.slots) arguments.push_back(draft.values[slot]);
    if (step.is_condition) {
      if (!where_[step.index].holds(arguments)) return &where_[step.index];
    } else if (const Parameter& parameter = parameters_[step.index]; draft.values[step.index] == nullptr) {
      const Value& value =
          draft.derived.emplace_back(parameter.typed(parameter.expression->evaluate(arguments), parameter.place));
      derived_text.add(value.text.size(), parameter.place);
      draft.values[step.index] = &value;
      unchecked.push_back(step.index);
    }
  }
  // The checks come last, because a variant that is left out need not pass them.
  for (const std::size_t slot : unchecked) parameters_[slot].check(*draft.values[slot], parameters_[slot].place);
  return nullptr;
}

// A request holds each value once as such, and again in each place that it fills.
void Matrix::refuse_too_much_text(const Draft& draft) const {
  TextTotal total = text_around_values_;
  for (std::size_t slot = 0; slot < parameters_.size(); ++slot)
    total.add((1 + uses_[slot]) * draft.values[slot]->text.size(), parameters_[slot].place);
}

Params Matrix::known_values(const Draft& draft) const {
  Params params;
  params.reserve(parameters_.size());
  for (std::size_t slot = 0; slot < parameters_.size(); ++slot) {
    if (draft.values[slot] != nullptr) params.emplace_back(parameters_[slot].name, draft.values[slot]->text);
  }
  return params;
}

}  // namespace gpukern
