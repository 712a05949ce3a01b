#include "hostcode/selection.h"

#include <algorithm>

#include "hostcode/keywords.h"

namespace gpukern::hostcode {

using Kind = Declaration::Kind;

Selection::Selection(const Program& program, const Launchers& launchers)
    : program_(program), tokens_(program.tokens()), launchers_(launchers), purposes_(program.declarations().size()) {
  for (const std::string& expression : program.unit().name_expressions()) {
    Lexer lexer(expression);
    while (const auto token = lexer.next()) need(token->text, Purpose::device);
  }
  for (std::size_t index = 0; index < purposes_.size(); ++index) {
    const Declaration& declaration = program.declarations()[index];
    const bool is_root = launchers.launches(index) && !declaration.is_template;
    if (is_root && declaration.is_member()) {
      for (const std::string_view name : program.declarations()[declaration.parent].names)
        need(name, Purpose::skeleton);
    }
    // Opaque code may lean on a toolkit header that was found through one of the user's folders.
    for (const std::string_view name : declaration.is_member() ? std::vector<std::string_view>() : declaration.names) {
      const char* const use = program.unit().last_opaque_use(name);
      const bool is_reserved = name.starts_with("__") || name.starts_with("cuda") || name.starts_with("CU");
      if (is_reserved && use != nullptr) need(name, Purpose::device);
    }
    pending_.push_back(index);
  }
  while (!pending_.empty()) {
    const std::size_t index = pending_.back();
    pending_.pop_back();
    visit(index);
  }
}

const Skeleton* Selection::skeleton(std::size_t declaration) const {
  const auto found = skeletons_.find(declaration);
  return found != skeletons_.end() ? &found->second : nullptr;
}

bool Selection::is_portable(const Declaration& function) const {
  return (program_.is_constexpr(function) || function.is_defaulted) && !program_.uses_host_library(function.all);
}

// A purpose only rises, so each declaration is worked through at most twice.
void Selection::visit(std::size_t index) {
  if (purposes_[index] == Purpose::device) return;
  const Purpose purpose = wanted(index);
  if (purpose <= purposes_[index]) return;
  purposes_[index] = purpose;
  need_parts(index, purpose);
}

Purpose Selection::wanted(std::size_t index) const {
  const Declaration& declaration = program_.declarations()[index];
  if (declaration.is_member() && purposes_[declaration.parent] == Purpose::none) return Purpose::none;
  Purpose named = Purpose::none;
  for (const std::string_view name : declaration.names) named = std::max(named, need_for(name));
  if (declaration.kind == Kind::function) return wanted_function(index, named);
  if (declaration.is_member()) return wanted_member(declaration, named);
  return launchers_.launches(index) ? Purpose::skeleton : wanted_data(declaration, named);
}

Purpose Selection::wanted_function(std::size_t index, Purpose named) const {
  const Declaration& function = program_.declarations()[index];
  const std::string_view name = function.names[0];
  // These are called without being named.
  const bool is_implicit =
      function.is_constructor || function.is_destructor || is_any(name, {"operator", "begin", "end", "get"});
  const bool is_wanted = named != Purpose::none || is_implicit || tokens_.in_toolkit(function.start);
  const bool lacks_class = !program_.named(function.owner).empty() && need_for(function.owner) == Purpose::none;

  if (function.on_device) {
    // A header for both sides may offer much that only the host could compile.
    const bool is_offer =
        function.on_host && !function.is_member() && !function.is_instantiation &&
        (function.is_template || tokens_.has(function.head, {"inline", "__inline__", "static", "constexpr"}));
    return !is_offer || (!lacks_class && (is_wanted || !function.owner.empty())) ? Purpose::device : Purpose::none;
  }
  if (launchers_.launches(index) && !function.is_template) return Purpose::skeleton;
  if (function.is_instantiation) return launchers_.host_template(name) != nullptr ? Purpose::skeleton : Purpose::none;
  if (lacks_class) return Purpose::none;
  if (is_portable(function) && !launchers_.launches(index)) return is_wanted ? Purpose::device : Purpose::none;
  if (function.is_defaulted) return Purpose::none;

  if (function.is_member() && tokens_.has(function.head, {"virtual"})) return Purpose::skeleton;
  if (function.is_constructor || function.is_destructor) {
    return launchers_.launches(index) || (function.is_member() && launchers_.launches_when_constructed(name))
               ? Purpose::skeleton
               : Purpose::none;
  }
  if (name == "operator" && launchers_.launches(index)) return Purpose::skeleton;
  const bool would_clash = !function.is_member() && function.owner.empty() && program_.unit().is_standard(name) &&
                           launchers_.host_template(name) == nullptr;
  const bool is_free_operator = name == "operator" && !function.is_member();
  return skeleton_needs_.contains(name) && !would_clash && !is_free_operator ? Purpose::skeleton : Purpose::none;
}

Purpose Selection::wanted_data(const Declaration& declaration, Purpose named) const {
  if (declaration.on_device || declaration.kind == Kind::other) return Purpose::device;
  if (declaration.kind == Kind::directive)
    return program_.is_clean(declaration.all) ? Purpose::skeleton : Purpose::none;
  if (declaration.kind == Kind::variable) {
    const auto is_on_host = [&](const Variable& variable) {
      return program_.host_variable(tokens_[variable.name]) == &variable || !is_constant(tokens_, variable) ||
             (variable.initializer.empty() && !tokens_.has(variable.type, {"constexpr"}));
    };
    if (std::ranges::any_of(declaration.variables, is_on_host)) return Purpose::none;
  }
  if (tokens_.in_toolkit(declaration.start)) return Purpose::device;
  if (declaration.names.empty()) return Purpose::none;

  const std::string_view name = declaration.names[0];
  if (tokens_[declaration.start] == "using" && !tokens_.has(declaration.all, {"="})) {
    return program_.uses_host_library(declaration.all) ? Purpose::none : named;
  }
  // An instantiation may be all that launches a kernel, and a specialisation may be for a library to find.
  if (declaration.is_instantiation) return launchers_.is_launching_class(name) ? Purpose::skeleton : named;
  const bool extends_library = declaration.is_specialization && program_.unit().last_opaque_use(name) != nullptr;
  return extends_library && !program_.uses_host_library(declaration.all) ? Purpose::device : named;
}

// What decides a class's layout stays with the class.
Purpose Selection::wanted_member(const Declaration& declaration, Purpose named) const {
  const Purpose of_class = purposes_[declaration.parent];
  if (declaration.kind == Kind::directive) return program_.is_clean(declaration.all) ? of_class : Purpose::none;
  if (declaration.kind == Kind::variable && tokens_.has(declaration.variables[0].type, {"static"})) {
    const Variable& variable = declaration.variables[0];
    const bool is_usable = is_constant(tokens_, variable) && program_.is_clean(variable.type) &&
                           !program_.uses_host_library(declaration.all);
    return is_usable ? of_class : Purpose::none;
  }
  const bool is_typedef = tokens_.has(declaration.all, {"typedef", "using"});
  const bool has_storage = !is_typedef && (declaration.names.empty() || !declaration.variables.empty());
  if (declaration.kind != Kind::type || has_storage) return of_class;
  // A library may look for a member type, which the user's code then never names.
  return program_.uses_host_library(declaration.all) ? named : std::max(named, Purpose::skeleton);
}

void Selection::need_parts(std::size_t index, Purpose purpose) {
  const Declaration& declaration = program_.declarations()[index];
  if (launchers_.launches(index)) {
    const bool is_function = declaration.kind == Kind::function;
    const Range code =
        is_function ? declaration.body : Range{declaration.variables[0].initializer.begin, declaration.all.end};
    const Skeleton& skeleton = skeletons_[index] = skeleton_of(program_, launchers_, code, declaration.parameters);
    for (const std::string_view name : skeleton.mentions) need(name, purpose);
    if (!is_function) return;
  }

  if (declaration.is_host_function() && purpose == Purpose::skeleton) {
    need({declaration.all.begin, declaration.name + 1}, purpose);
    need({declaration.name, declaration.parameters.begin}, purpose);
    for (const Variable& parameter : read_parameters(tokens_, declaration.parameters)) {
      need({parameter.type.begin, std::min(parameter.name, parameter.declarator.end)}, purpose);
      if (parameter.name != kNowhere) need({parameter.name + 1, parameter.declarator.end}, purpose);
    }
    need({declaration.parameters.end, declaration.body.empty() ? declaration.all.end : declaration.body.begin},
         purpose);
  } else if (declaration.class_body != kNowhere) {
    need({declaration.all.begin, declaration.class_body}, purpose);
    need({tokens_.after(declaration.class_body), declaration.all.end}, purpose);
    pending_.insert(pending_.end(), declaration.members.begin(), declaration.members.end());
  } else if (declaration.kind != Kind::other || !declaration.is_member()) {
    need(declaration.all, purpose);
  }
}

void Selection::need(Range range, Purpose purpose) {
  for (std::size_t i = range.begin; i < range.end; ++i) {
    if (tokens_.is_name(i) || tokens_[i] == "operator") need(tokens_[i], purpose);
  }
}

void Selection::need(std::string_view name, Purpose purpose) {
  const auto declarations = program_.named(name);
  if (declarations.empty()) return;
  Purpose& current = needs_[name];
  const bool is_new_to_skeletons = purpose == Purpose::skeleton && skeleton_needs_.insert(name).second;
  if (purpose <= current && !is_new_to_skeletons) return;
  current = std::max(current, purpose);
  pending_.insert(pending_.end(), declarations.begin(), declarations.end());
  const auto members = program_.owned_by(name);
  pending_.insert(pending_.end(), members.begin(), members.end());
}

Purpose Selection::need_for(std::string_view name) const {
  const auto found = needs_.find(name);
  return found != needs_.end() ? found->second : Purpose::none;
}

}  // namespace gpukern::hostcode
