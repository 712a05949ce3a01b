#include "hostcode/program.h"

#include <fmt/core.h>

#include <map>

#include "base/digest.h"
#include "hostcode/helpers.h"
#include "hostcode/keywords.h"

namespace gpukern::hostcode {

using Kind = Declaration::Kind;

Program::Program(const Unit& unit, const Tokens& tokens) : unit_(unit), tokens_(tokens) {
  Declarations read = read_declarations(tokens);
  declarations_ = std::move(read.all);
  known_.insert(read.namespaces.begin(), read.namespaces.end());
  for (std::size_t i = 0; i < declarations_.size(); ++i) {
    for (const std::string_view name : declarations_[i].names) by_name_[name].push_back(i);
    if (!declarations_[i].owner.empty()) by_owner_[declarations_[i].owner].push_back(i);
  }
  inherit_spaces();
  sort_names();
}

// An instantiation, a specialisation or a member's definition need not repeat __global__ or __device__.
void Program::inherit_spaces() {
  struct Spaces {
    bool host = false;
    bool device = false;
    bool kernel = false;
  };
  std::map<std::pair<std::string_view, std::string_view>, Spaces> seen;  // By class and name.
  for (Declaration& function : declarations_) {
    if (function.kind != Kind::function) continue;
    if (function.on_device && function.is_member()) device_classes_.insert(class_of(function));
    Spaces& spaces = seen[{class_of(function), function.names[0]}];
    const bool repeats = function.is_instantiation || function.is_specialization || !function.owner.empty();
    if (!repeats) {
      (function.on_device ? spaces.device : spaces.host) = true;
      spaces.kernel = spaces.kernel || function.is_kernel;
    } else if (spaces.device && !spaces.host && !function.on_device && !function.on_host) {
      function.on_device = true;
      function.is_kernel = spaces.kernel;
    }
  }
}

void Program::sort_names() {
  for (const Declaration& declaration : declarations_) {
    for (const Variable& parameter : read_parameters(tokens_, declaration.template_parameters)) {
      known_.insert(tokens_[parameter.name]);
    }
    const bool is_on_host = declaration.is_host_function() && !is_constexpr(declaration);
    const bool is_import = tokens_[declaration.start] == "using" && uses_host_library(declaration.all) &&
                           !tokens_.has(declaration.all, {"="});
    if (is_on_host || is_import) continue;
    if (declaration.kind != Kind::variable || declaration.on_device || declaration.is_member() ||
        declaration.is_template) {
      known_.insert(declaration.names.begin(), declaration.names.end());
      continue;
    }
    for (const Variable& variable : declaration.variables) {
      const bool is_usable = is_constant(tokens_, variable) && !variable.initializer.empty() &&
                             is_clean(variable.type) && is_clean(variable.initializer) &&
                             !needs_run_time(variable.initializer);
      if (is_usable || (tokens_.has(variable.type, {"constexpr"}) && !uses_host_library(declaration.all))) {
        known_.insert(tokens_[variable.name]);
      } else {
        host_variables_.emplace(tokens_[variable.name], &variable);
      }
    }
  }
}

// NVRTC's own functions, such as sqrtf, are not constexpr.
bool Program::needs_run_time(Range initializer) const {
  for (std::size_t i = initializer.begin; i < initializer.end; ++i) {
    if (!tokens_.is_name(i) || tokens_[i + 1] != "(" || !unit_.is_standard_function(tokens_[i])) continue;
    if (!named(tokens_[i]).empty() || tokens_[i] == "dim3" || is_among(tokens_[i - 1], {".", "->"})) continue;
    if (tokens_[i - 1] != "::" || (tokens_[i - 2] == "std" && !is_among(tokens_[i], {"min", "max", "clamp"})))
      return true;
  }
  return false;
}

std::span<const std::size_t> Program::look_up(const Index& index, std::string_view name) {
  const auto found = index.find(name);
  return found != index.end() ? found->second : std::span<const std::size_t>();
}

std::string_view Program::class_of(const Declaration& function) const {
  if (!function.is_member()) return named(function.owner).empty() ? "" : function.owner;
  const Declaration& parent = declarations_[function.parent];
  return parent.names.empty() ? "" : parent.names[0];
}

bool Program::is_constexpr(const Declaration& function) const {
  return tokens_.has(function.head, {"constexpr", "consteval"});
}

const Variable* Program::host_variable(std::string_view name) const {
  const auto found = host_variables_.find(name);
  return found != host_variables_.end() ? found->second : nullptr;
}

// Only the first part of a qualified name can be judged, and the second if the first is a library's namespace.
bool Program::is_unknown(std::size_t token, const NameSet& locals) const {
  if (!tokens_.is_name(token) || is_among(tokens_[token - 1], {".", "->", "template"})) return false;
  if (tokens_[token - 1] == "::" && (tokens_.is_name(token - 2) || tokens_[token - 2] == ">")) return false;
  const std::string_view name = tokens_[token];
  if (tokens_[token + 1] == "::") {
    if (name == "std") return !unit_.is_standard(tokens_[token + 2]);
    if (name == "thrust") return !unit_.is_in_opaque_code(tokens_[token + 2]);
  }
  return !known_.contains(name) && !locals.contains(name) && !unit_.is_in_opaque_code(name) && !name.starts_with("__");
}

bool Program::is_clean(Range range, const NameSet& locals) const {
  for (std::size_t i = tokens_.after_attributes(range.begin); i < range.end; i = tokens_.after_attributes(i + 1)) {
    if (is_unknown(i, locals) || tokens_[i] == "new") return false;
  }
  return true;
}

bool Program::uses_host_library(Range range) const {
  for (std::size_t i = range.begin; i < range.end; ++i) {
    if (tokens_[i] == "std" && tokens_[i + 1] == "::" && is_unknown(i, {})) return true;
  }
  return false;
}

std::string Program::masked(Range type, const NameSet& locals) const {
  std::string text;
  std::size_t copied = type.begin;
  for (std::size_t i = tokens_.after_attributes(type.begin); i < type.end; i = tokens_.after_attributes(i)) {
    if (!is_unknown(i, locals) || is_class_key(tokens_[i - 1])) {
      ++i;
      continue;
    }
    const std::size_t end = std::min(after_qualified_name(tokens_, i), type.end);
    const std::size_t angle = tokens_.find({i, end}, {"<"});
    // The first template argument stays, as in std::vector<T>, since a caller may have it deduced.
    const Range argument{angle + 1, tokens_.opens(angle, "<") ? tokens_.find(tokens_.inside(angle), {","}) : 0};
    const bool has_type = angle < end && !argument.empty() && !tokens_.is(argument.begin, TokenKind::number) &&
                          !tokens_.is_number_name(argument.begin) && is_clean(argument, locals);
    const auto id = static_cast<unsigned>(Digest::of(tokens_[angle - 1]).first_64_bits());
    text += tokens_.spell({copied, tokens_[i - 1] == "::" ? i - 1 : i});
    text +=
        fmt::format(" ::{}<{}u{}{}> ", kUnknownType, id, has_type ? ", " : "", has_type ? tokens_.spell(argument) : "");
    copied = i = end;
  }
  return text + tokens_.spell({copied, type.end});
}

}  // namespace gpukern::hostcode
