#include "hostcode/outline.h"

#include <algorithm>

#include "hostcode/keywords.h"

namespace gpukern::hostcode {
namespace {

using Kind = Outline::Step::Kind;

class Reader {
 public:
  explicit Reader(const Tokens& tokens) : tokens_(tokens) {}

  Outline read(Range code) && {
    scopes_.emplace_back();
    read_statements(code);
    return std::move(outline_);
  }

 private:
  void add(Kind kind, std::size_t token, Range range = {}, const Variable& variable = {}) {
    last_token_ = std::max(last_token_, token);
    outline_.steps.push_back({kind, last_token_, range, variable});
  }

  void open(std::size_t token, Range head = {}) {
    bind(head);
    add(Kind::open, token, head);
    scopes_.emplace_back();
  }

  void close(std::size_t token) {
    add(Kind::close, token);
    for (const std::string_view name : scopes_.back()) visible_[name].pop_back();
    scopes_.pop_back();
  }

  // The last step declares this name.
  void declare(std::size_t name) {
    visible_[tokens_[name]].push_back(outline_.steps.size() - 1);
    scopes_.back().push_back(tokens_[name]);
  }

  void bind(Range range) {
    for (std::size_t i = range.begin; i < range.end; ++i) {
      const auto found = tokens_.is_name(i) ? visible_.find(tokens_[i]) : visible_.end();
      if (found == visible_.end() || found->second.empty() || tokens_.is_qualified(i)) continue;
      outline_.declared_by[i] = found->second.back();
    }
  }

  void read_statements(Range range) {
    while (!range.empty()) range.begin = read_statement(range);
  }

  // Returns the index after the statement. Chains of `else if` and of loops are followed without recursion.
  std::size_t read_statement(Range range) {
    struct Pending {
      bool is_if;
      bool is_constexpr;
    };
    std::vector<Pending> pending;
    std::size_t i = range.begin;
    while (true) {
      i = after_labels({i, range.end});
      const bool is_constexpr = tokens_[i] == "if" && tokens_[i + 1] == "constexpr";
      const std::size_t parenthesis = i + (is_constexpr ? 2 : 1);
      if (i < range.end && is_among(tokens_[i], {"if", "for", "while", "switch", "catch"}) &&
          tokens_.opens(parenthesis, "(")) {
        open(i, is_constexpr ? Range{i, tokens_.after(parenthesis)} : Range{});
        if (!is_constexpr) read_simple_statements(tokens_.inside(parenthesis));
        pending.push_back({tokens_[i] == "if", is_constexpr});
        i = tokens_.after(parenthesis);
        continue;
      }
      i = read_plain_statement({i, range.end});
      const bool is_else = i < range.end && tokens_[i] == "else";
      for (; !pending.empty() && (!is_else || !pending.back().is_if); pending.pop_back()) close(i - 1);
      if (pending.empty()) return i;
      if (pending.back().is_constexpr) {
        close(i - 1);
        open(i, {i, i + 1});
      }
      pending.back().is_if = false;
      ++i;
    }
  }

  // `do` and `try` add nothing either: what follows their block is read as a statement of its own.
  std::size_t after_labels(Range range) const {
    std::size_t i = range.begin;
    for (; i < range.end; ++i) {
      if (tokens_[i] == "_Pragma") i = tokens_.after_attributes(i);
      if (tokens_[i] == "case" || (tokens_[i + 1] == ":" && tokens_.is(i, TokenKind::identifier))) {
        i = tokens_.find({i, range.end}, {":", ";"});
      } else if (tokens_[i] != "try") {
        break;
      }
    }
    return i;
  }

  std::size_t read_plain_statement(Range range) {
    const std::size_t brace = tokens_[range.begin] == "do" ? range.begin + 1 : range.begin;
    if (brace < range.end && tokens_.opens(brace, "{")) {
      open(brace);
      read_statements(tokens_.inside(brace));
      close(tokens_.partner(brace));
      if (brace == range.begin) return tokens_.after(brace);
      range.begin = tokens_.after(brace);
    }
    const std::size_t end = tokens_.find(range, {";"});
    read_simple_statement({range.begin, end});
    return std::min(end + 1, range.end);
  }

  void read_simple_statements(Range range) {
    while (!range.empty()) {
      const std::size_t end = tokens_.find(range, {";"});
      read_simple_statement({range.begin, end});
      range.begin = end + 1;
    }
  }

  void read_simple_statement(Range range) {
    if (range.empty()) return;
    bind(range);
    const std::vector<Variable> variables = read_variables(tokens_, range);
    const Range type = variables.empty() ? range : variables[0].type;
    if (is_among(tokens_[range.begin], {"using", "namespace"}) || tokens_.has(type, {"typedef"}) ||
        (is_class_key(tokens_[range.begin]) && tokens_.has(type, {"{"}))) {
      read_type(range, variables);
    } else if (variables.empty()) {
      read_expression(range);
    } else {
      for (const Variable& variable : variables) {
        bind(variable.initializer);
        read_expression(
            {&variable == variables.data() ? range.begin : variable.initializer.begin, variable.initializer.end});
        declare_variable(variable);
      }
    }
  }

  void declare_variable(const Variable& variable) {
    add(Kind::variable, variable.name, variable.declarator, variable);
    declare(variable.name);
  }

  void read_type(Range range, const std::vector<Variable>& variables) {
    add(Kind::type, range.begin, range, variables.empty() ? Variable{} : variables[0]);
    for (const Variable& variable : variables) declare(variable.name);
    if (tokens_[range.begin] == "typedef") return;
    const std::size_t end = tokens_.find(range, {"=", ":", "{"});
    declare(end - 1);
    if (tokens_[range.begin] != "enum" || !tokens_.opens(tokens_.find(range, {"{"}))) return;
    for (const Range item : tokens_.split(tokens_.inside(tokens_.find(range, {"{"})))) declare(item.begin);
  }

  void read_expression(Range range) {
    for (std::size_t i = range.begin; i < range.end; ++i) {
      const std::size_t brace = lambda_body({i, range.end});
      if (brace == kNowhere) continue;
      add(Kind::expression, range.begin, {range.begin, i});
      open(i);
      const std::size_t parameters = tokens_.after_attributes(tokens_.after(i));
      for (const Variable& parameter :
           read_parameters(tokens_, tokens_.opens(parameters, "(") ? tokens_.inside(parameters) : Range{})) {
        if (parameter.name != kNowhere) declare_variable(parameter);
      }
      read_statements(tokens_.inside(brace));
      i = tokens_.partner(brace);
      close(i);
      range.begin = i + 1;
    }
    add(Kind::expression, range.begin, range);
  }

  // The brace of the lambda that starts the range, or kNowhere.
  std::size_t lambda_body(Range range) const {
    const std::size_t i = range.begin;
    if (!tokens_.opens(i, "[") || tokens_.is_name(i - 1) || is_among(tokens_[i - 1], {")", "]", ">"})) return kNowhere;
    const std::size_t brace = tokens_.find({tokens_.after(i), range.end}, {"{", "[", ",", ")", "]", "}"});
    return brace < range.end && tokens_.opens(brace, "{") ? brace : kNowhere;
  }

  const Tokens& tokens_;
  Outline outline_;
  std::size_t last_token_ = 0;
  std::vector<std::vector<std::string_view>> scopes_;
  std::unordered_map<std::string_view, std::vector<std::size_t>> visible_;
};

}  // namespace

Outline read_outline(const Tokens& tokens, Range code) { return Reader(tokens).read(code); }

}  // namespace gpukern::hostcode
