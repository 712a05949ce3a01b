#include "hostcode/selection.h"

#include <algorithm>

#include "hostcode/keywords.h"

namespace gpukern::hostcode {

using Kind = Declaration::Kind;

Selection::Selection(const Program& program, const Launchers& launchers)
    : program_(program),
      tokens_(program.tokens()),
      launchers_(launchers),
      purposes_(program.declarations().size()),
      named_(purposes_.size()) {
  for (const std::string& expression : program.unit().name_expressions()) {
    Lexer lexer(expression);
    while (const auto token = lexer.next()) need(token->text, Purpose::device);
  }
  for (std::size_t index = 0; index < purposes_.size(); ++index) add_root(index);
  while (!pending_.empty()) {
    const std::size_t index = pending_.back();
    pending_.pop_back();
    visit(index);
  }
}

void Selection::add_root(std::size_t index) {
  const std::vector<Declaration>& declarations = program_.declarations();
  const Declaration& declaration = declarations[index];
  pending_.push_back(index);
  if (launchers_.launches(index) && !declaration.is_template) {
    for (std::size_t outer = declaration.parent; outer != kNowhere; outer = declarations[outer].parent) {
      name_declaration(outer, Purpose::skeleton);
    }
  }
  // Opaque code may lean on a toolkit header that was found through one of the user's folders.
  for (const std::string_view name : declaration.names) {
    const bool is_reserved = name.starts_with("__") || name.starts_with("cuda") || name.starts_with("CU");
    if (is_reserved && !declaration.is_member() && program_.unit().is_in_opaque_code(name)) need(name, Purpose::device);
  }
}

const Skeleton* Selection::skeleton(std::size_t declaration) const {
  const auto found = skeletons_.find(declaration);
  return found != skeletons_.end() ? &found->second : nullptr;
}

// Whether an unmarked function can be compiled for the device once it is marked.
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
  const Purpose named = named_[index];
  if (declaration.kind == Kind::function) return wanted_function(index, named);
  if (declaration.is_member()) return wanted_member(declaration, named);
  return std::max(wanted_data(declaration, named), launchers_.launches(index) ? Purpose::skeleton : Purpose::none);
}

Purpose Selection::wanted_function(std::size_t index, Purpose named) const {
  const Declaration& function = program_.declarations()[index];
  // Some functions are called without being named.
  const bool is_wanted = named != Purpose::none || function.is_constructor || function.is_destructor ||
                         is_among(function.names[0], {"operator", "begin", "end", "get"}) ||
                         tokens_.in_toolkit(function.start);
  const bool lacks_class = !program_.named(function.owner).empty() && need_for(function.owner) == Purpose::none;

  if (function.on_device) {
    // A header for both sides may offer much that only the host could compile.
    const bool is_offer =
        function.on_host && !function.is_member() && !function.is_instantiation &&
        (function.is_template || tokens_.has(function.head, {"inline", "__inline__", "static", "constexpr"}));
    return !is_offer || (!lacks_class && (is_wanted || !function.owner.empty())) ? Purpose::device : Purpose::none;
  }
  if (launchers_.launches(index)) {
    // A class's instantiation may name none of its members.
    const bool is_used = !function.is_template || !program_.class_of(function).empty() || is_wanted;
    return is_used && !(lacks_class && function.is_template) ? Purpose::skeleton : Purpose::none;
  }
  if (function.is_instantiation)
    return launchers_.host_template(function.names[0]) != nullptr ? Purpose::skeleton : Purpose::none;
  if (lacks_class) return Purpose::none;
  if (is_portable(function)) return is_wanted ? Purpose::device : Purpose::none;
  return needs_stub(function) ? Purpose::skeleton : Purpose::none;
}

// Whether a host function that launches nothing must still be declared.
bool Selection::needs_stub(const Declaration& function) const {
  const std::string_view name = function.names[0];
  if (function.is_defaulted) return false;
  if (function.is_member() && tokens_.has(function.head, {"virtual"})) return true;
  if (function.is_constructor || function.is_destructor) {
    return function.is_member() && launchers_.launches_when_constructed(name);
  }
  const bool is_free = program_.class_of(function).empty();
  const bool would_clash =
      name == "operator" || (program_.unit().is_standard_function(name) && launchers_.host_template(name) == nullptr);
  return skeleton_needs_.contains(name) && !(is_free && would_clash);
}

// An instantiation may be all that launches a kernel, or that exports a device function.
Purpose Selection::wanted_instantiation(std::string_view class_name) const {
  return program_.has_device_members(class_name)     ? Purpose::device
         : launchers_.is_launching_class(class_name) ? Purpose::skeleton
                                                     : Purpose::none;
}

Purpose Selection::wanted_data(const Declaration& declaration, Purpose named) const {
  if (declaration.on_device || declaration.kind == Kind::other) return Purpose::device;
  if (declaration.kind == Kind::directive)
    return program_.is_clean(declaration.all) ? Purpose::skeleton : Purpose::none;
  if (declaration.kind == Kind::variable && !declaration.is_template) {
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
  if (declaration.is_instantiation) return wanted_instantiation(name);
  // A specialisation may be for a library to find.
  const bool extends_library = declaration.is_specialization && program_.unit().is_in_opaque_code(name);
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
  const bool is_function = declaration.kind == Kind::function;
  // A constant that holds a kernel's address instantiates it as it stands.
  if (launchers_.launches(index) && (is_function || program_.host_variable(declaration.names[0]) != nullptr)) {
    const Skeleton& skeleton = skeletons_[index] =
        skeleton_of(program_, launchers_, declaration.code(), declaration.parameters);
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
  for (const std::size_t index : declarations) name_declaration(index, purpose);
  const auto members = program_.owned_by(name);
  pending_.insert(pending_.end(), members.begin(), members.end());
}

void Selection::name_declaration(std::size_t index, Purpose purpose) {
  if (purpose > named_[index] || program_.declarations()[index].kind == Kind::function) pending_.push_back(index);
  named_[index] = std::max(named_[index], purpose);
}

Purpose Selection::need_for(std::string_view name) const {
  const auto found = needs_.find(name);
  return found != needs_.end() ? found->second : Purpose::none;
}

}  // namespace gpukern::hostcode
