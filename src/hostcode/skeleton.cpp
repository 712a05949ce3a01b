#include "hostcode/skeleton.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"
#include "hostcode/helpers.h"
#include "hostcode/keywords.h"
#include "hostcode/outline.h"
#include "hostcode/uses.h"

namespace gpukern::hostcode {
namespace {

using Kind = Outline::Step::Kind;

// How much of a variable the skeleton needs.
enum class Need { nothing, type, value };

class Builder {
 public:
  Builder(const Program& program, const Launchers& launchers, Range code, Range parameters)
      : program_(program),
        tokens_(program.tokens()),
        launchers_(launchers),
        code_(code),
        outline_(read_outline(tokens_, code)),
        needs_(outline_.steps.size()),
        texts_(outline_.steps.size()) {
    for (const Variable& parameter : read_parameters(tokens_, parameters)) {
      parameter_types_.emplace(tokens_[parameter.name], parameter.type);
    }
    for (const auto& [token, step] : outline_.declared_by) locals_.insert(tokens_[token]);
  }

  // A step needs only earlier ones, so one pass from the end finds all that are needed.
  Skeleton build() && {
    std::vector<std::size_t> closes;
    for (std::size_t i = outline_.steps.size(); i-- > 0;) {
      const Outline::Step& step = outline_.steps[i];
      if (step.kind == Kind::close) {
        closes.push_back(i);
      } else if (step.kind == Kind::open) {
        write_scope(i, closes.back());
        closes.pop_back();
      } else {
        texts_[i] = step.kind == Kind::expression ? uses_in(step.range) : declaration_of(step, needs_[i]);
      }
      if (!texts_[i].empty()) first_written_ = i;
    }

    skeleton_.pieces.emplace_back(code_.begin, globals_text_);
    for (std::size_t i = 0; i < texts_.size(); ++i) {
      if (!texts_[i].empty())
        skeleton_.pieces.emplace_back(std::min(outline_.steps[i].token, code_.end - 1), texts_[i]);
    }
    return std::move(skeleton_);
  }

 private:
  // An empty scope is left out, unless an `else` depends on it.
  void write_scope(std::size_t open, std::size_t close) {
    const bool has_else = first_written_ == close + 1 && texts_[close + 1].starts_with("else");
    if (first_written_ > close && !has_else) return;
    texts_[open] = take(outline_.steps[open].range, Need::value) + " {";
    texts_[close] = "}";
  }

  std::string uses_in(Range expression) {
    std::string text;
    for (std::size_t i = expression.begin; i < expression.end; ++i) {
      if (!tokens_.is_name(i)) continue;
      const bool is_local =
          outline_.declared_by.contains(i) || (parameter_types_.contains(tokens_[i]) && !tokens_.is_qualified(i));
      const std::optional<Use> use = is_local ? call_of_object(i) : use_at(tokens_, launchers_, i);
      if (!use) continue;
      text += std::string(kInstantiate) + take(use->callee, Need::type);
      if (use->arguments) {
        std::vector<std::string> arguments;
        for (const Range argument : *use->arguments) {
          arguments.push_back(argument.empty() ? std::string(kAnyValue) : take(argument, Need::type));
        }
        text += "(" + join(arguments, ", ") + ")";
      }
      text += "; ";
    }
    return text;
  }

  std::optional<Use> call_of_object(std::size_t name) const {
    if (!tokens_.opens(name + 1, "(")) return std::nullopt;
    const auto local = outline_.declared_by.find(name);
    const Range type = local != outline_.declared_by.end() ? outline_.steps[local->second].variable.type
                                                           : parameter_types_.at(tokens_[name]);
    for (std::size_t i = type.begin; i < type.end; i = tokens_.after(i)) {
      if (launchers_.launches_when_called(tokens_[i]))
        return Use{{name, name + 1}, tokens_.split(tokens_.inside(name + 1))};
    }
    return std::nullopt;
  }

  std::string declaration_of(const Outline::Step& step, Need need) {
    if (step.kind == Kind::variable) return need == Need::nothing ? "" : declaration_of(step.variable, need);
    const Range range = step.range;
    if (tokens_[range.begin + 1] == "namespace") return program_.is_clean(range) ? take(range, Need::value) + ";" : "";
    if (need == Need::nothing) return "";
    // An alias of a host type is of use as the type of an argument.
    const std::size_t equals = tokens_.find(range, {"="});
    const Range type = tokens_[range.begin] == "typedef" ? step.variable.type : Range{equals + 1, range.end};
    if (type.empty() || tokens_.has(range, {"{"})) return take(range, Need::value) + ";";
    take(range, Need::value);
    return fmt::format("{} {} {};", tokens_.spell({range.begin, type.begin}), program_.masked(type, locals_),
                       tokens_.spell({type.end, range.end}));
  }

  std::string declaration_of(const Variable& variable, Need need) {
    Range type = variable.type;
    while (is_among(tokens_[type.begin], {"static", "extern", "thread_local", "register", "inline"})) ++type.begin;
    take(type, Need::type);
    const std::string start = fmt::format("{} {} ", kUnused, program_.masked(type, locals_));

    if (tokens_[variable.initializer.begin] == ":" && tokens_.has(type, {"auto"})) {
      return fmt::format("{}{} = ({})[0];", start, tokens_.spell(variable.declarator),
                         take({variable.initializer.begin + 1, variable.initializer.end}, Need::type));
    }
    const bool is_literal = tokens_.has(type, {"constexpr"}) || (need == Need::value && is_constant(tokens_, variable));
    if (!variable.initializer.empty() && (is_literal || tokens_.has(type, {"auto"}))) {
      return start +
             take({variable.declarator.begin, variable.initializer.end}, is_literal ? Need::value : Need::type) + ";";
    }
    // An array is passed as a pointer, so its length, which may be the host's to know, does not matter.
    const std::size_t bound = tokens_.find(variable.declarator, {"["});
    if (bound != variable.name + 1 || bound == variable.declarator.end) {
      return fmt::format("{}{} = {};", start, tokens_.spell(variable.declarator), kAnyValue);
    }
    return fmt::format("{}{}[1]{} = {{}};", start, tokens_.spell({variable.declarator.begin, bound}),
                       take({tokens_.after(bound), variable.declarator.end}, Need::value));
  }

  // Notes what the range needs, and returns its text.
  std::string take(Range range, Need need) {
    std::string text;
    std::size_t copied = range.begin;
    std::vector<std::pair<std::size_t, Need>> contexts{{range.end, need}};
    for (std::size_t i = range.begin; i < range.end; ++i) {
      while (contexts.back().first <= i) contexts.pop_back();
      if (i < copied) {  // Within a masked type, whose arguments are still needed.
        if (tokens_.is_name(i)) need_name(i, Need::value);
      } else if (const std::size_t length = host_only_tokens(i); length > 0) {
        text += tokens_.spell({copied, i}) + " ";
        copied = i + length;
        i = copied - 1;
      } else if (tokens_[i] == "std" && program_.uses_host_library({i, i + 1})) {
        const Range type{i, std::min(after_qualified_name(tokens_, i), range.end)};
        text += tokens_.spell({copied, i}) + program_.masked(type, locals_);
        copied = type.end;
      } else if (tokens_.opens(i, "<")) {
        contexts.emplace_back(tokens_.partner(i), Need::value);
      } else if (tokens_.opens(i, "(") && (is_decltype(tokens_[i - 1]) || tokens_[i - 1] == "sizeof")) {
        contexts.emplace_back(tokens_.partner(i), Need::type);
      } else if (tokens_.is_name(i)) {
        need_name(i, contexts.back().second);
      }
    }
    return text + tokens_.spell({copied, range.end});
  }

  // The length of what device code does without: a lambda's __device__, and the cast from Thrust's pointers.
  std::size_t host_only_tokens(std::size_t i) const {
    if (tokens_[i] == "__attribute__" && is_among(tokens_[i + 3], {"device", "host"})) return tokens_.after(i + 1) - i;
    return tokens_[i] == "thrust" && tokens_[i + 2] == "raw_pointer_cast" ? 3 : 0;
  }

  void need_name(std::size_t token, Need need) {
    const std::string_view name = tokens_[token];
    if (const auto local = outline_.declared_by.find(token); local != outline_.declared_by.end()) {
      needs_[local->second] = std::max(needs_[local->second], need);
      return;
    }
    const bool is_qualified = tokens_.is_qualified(token);
    if (!is_qualified && parameter_types_.contains(name)) return;
    skeleton_.mentions.push_back(name);

    // NVRTC allows no host variable in a namespace, so the function gets one of its own.
    const Variable* const global = is_qualified ? nullptr : program_.host_variable(name);
    if (global == nullptr || depth_ >= kMaxNesting || !globals_.insert(name).second) return;
    ++depth_;
    const std::string declaration = declaration_of(*global, Need::type);
    --depth_;
    globals_text_ += declaration;
  }

  const Program& program_;
  const Tokens& tokens_;
  const Launchers& launchers_;
  Range code_;
  Outline outline_;
  std::vector<Need> needs_;
  std::vector<std::string> texts_;
  std::size_t first_written_ = kNowhere;
  std::unordered_map<std::string_view, Range> parameter_types_;
  NameSet locals_;
  NameSet globals_;
  std::string globals_text_;
  std::size_t depth_ = 0;
  Skeleton skeleton_;
};

}  // namespace

Skeleton skeleton_of(const Program& program, const Launchers& launchers, Range code, Range parameters) {
  return Builder(program, launchers, code, parameters).build();
}

}  // namespace gpukern::hostcode
