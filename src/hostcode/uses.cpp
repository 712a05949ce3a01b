#include "hostcode/uses.h"

#include "hostcode/functions.h"
#include "hostcode/keywords.h"

namespace gpukern::hostcode {
namespace {

// The start of `a.b()->c::name`.
std::size_t start_of_callee(const Tokens& tokens, std::size_t name) {
  std::size_t i = start_of_qualified_name(tokens, name);
  for (std::size_t links = 0; links < kMaxNesting && is_among(tokens[i - 1], {".", "->"}); ++links) {
    for (--i; tokens.partner(i - 1) < i - 1 && tokens[i - 1] != "}";) {
      i = tokens.partner(i - 1);
      if (!is_among(tokens[i - 1], {"]", ">"})) break;
    }
    if (tokens.is_name(i - 1) || tokens[i - 1] == "this") i = start_of_qualified_name(tokens, i - 1);
  }
  return i;
}

// The index after the `<<<...>>>` at `i`.
std::size_t after_configuration(const Tokens& tokens, std::size_t i) {
  for (i += 2; i < tokens.size() && !is_among(tokens[i], {";", "<<"}); i = tokens[i] == "<" ? i + 1 : tokens.after(i)) {
    if (tokens[i] == ">" && tokens[i + 1] == ">" && tokens[i + 2] == ">" && tokens[i + 3] == "(") return i + 3;
  }
  return i;
}

std::vector<Range> arguments_at(const Tokens& tokens, std::size_t bracket, const Overloads& overloads,
                                std::size_t given) {
  std::vector<Range> arguments = tokens.split(tokens.inside(bracket));
  for (std::size_t i = 0; i < arguments.size() && tokens[arguments[i].end - 1] != "..."; ++i) {
    if (!overloads.needs_argument(i, given)) arguments[i] = {};
  }
  return arguments;
}

// `List<T> list(...)`, `List<T> list;` or `List<T>(...)`.
std::optional<Use> construction(const Tokens& tokens, Range type, const Overloads& constructors) {
  const std::size_t next = tokens.is_name(type.end) ? type.end + 1 : type.end;
  if (tokens.opens(next, "(") || tokens.opens(next, "{")) {
    // A lone argument of any type would suit the copy constructor too.
    const std::vector<Range> written = tokens.split(tokens.inside(next));
    return Use{type, written.size() == 1 ? written : arguments_at(tokens, next, constructors, 0)};
  }
  if (next > type.end && tokens[next] == ";") return Use{type, std::vector<Range>()};
  return std::nullopt;
}

}  // namespace

std::optional<Use> use_at(const Tokens& tokens, const Launchers& launchers, std::size_t name) {
  const Overloads* const kernel = launchers.kernel(tokens[name]);
  const Overloads* const host = launchers.host_template(tokens[name]);
  if (kernel == nullptr && host == nullptr) return std::nullopt;

  const bool has_template_arguments = tokens.opens(name + 1, "<");
  const std::size_t given = has_template_arguments ? tokens.split(tokens.inside(name + 1)).size() : 0;
  const Range callee{start_of_callee(tokens, name), has_template_arguments ? tokens.after(name + 1) : name + 1};
  const bool has_object = tokens.has(callee, {".", "->"});
  const bool is_library = !has_object && is_among(tokens[callee.begin], {"std", "thrust"});
  if (is_library || (has_object && !launchers.is_method(tokens[name]))) return std::nullopt;

  if (host != nullptr && launchers.launches_when_constructed(tokens[name])) return construction(tokens, callee, *host);
  if (kernel != nullptr && tokens[callee.end] == "<<" && tokens[callee.end + 1] == "<") {
    const std::size_t call = after_configuration(tokens, callee.end);
    if ((kernel->is_chosen_by(given) && host == nullptr) || !tokens.opens(call, "(")) return Use{callee};
    return Use{callee, arguments_at(tokens, call, *kernel, given)};
  }
  if (tokens.opens(callee.end, "(")) {
    if (host == nullptr) return std::nullopt;
    return Use{callee, arguments_at(tokens, callee.end, *host, given)};
  }
  const bool is_address = has_template_arguments && !tokens.is_name(callee.end) && tokens[callee.end] != "::";
  return is_address ? std::optional(Use{callee}) : std::nullopt;
}

}  // namespace gpukern::hostcode
