#include "hostcode/launchers.h"

#include <algorithm>
#include <utility>

#include "hostcode/keywords.h"

namespace gpukern::hostcode {
namespace {

using Kind = Declaration::Kind;
using Users = std::unordered_map<std::string_view, std::vector<std::size_t>>;

// For each name, the host functions and host variables whose code may use a template of that name.
Users find_users(const Program& program) {
  const Tokens& tokens = program.tokens();
  Users users;
  for (std::size_t index = 0; index < program.declarations().size(); ++index) {
    const Declaration& declaration = program.declarations()[index];
    if (declaration.on_device || tokens.in_toolkit(declaration.start)) continue;
    const bool is_variable = declaration.kind == Kind::variable && !declaration.is_member() && !declaration.is_template;
    if (!is_variable && declaration.kind != Kind::function) continue;
    const Range code = declaration.code();
    for (std::size_t i = code.begin; i < code.end; ++i) {
      if (tokens.is_name(i) && is_among(tokens[i + 1], {"<", "<<", "("})) users[tokens[i]].push_back(index);
    }
  }
  return users;
}

bool is_primary(const Declaration& function) {
  return function.kind == Kind::function && !function.is_instantiation && !function.is_specialization;
}

}  // namespace

void Overloads::add(const Tokens& tokens, const Declaration& function) {
  // A member's definition outside its class has the class's template parameters, which nobody deduces.
  const bool is_own_head = function.owner.empty() || tokens[function.name - 2] != ">" ||
                           tokens.find({function.all.begin + 1, function.start}, {"template"}) < function.start;
  std::unordered_map<std::string_view, std::size_t> ranks{{"auto", kNowhere}};
  std::size_t rank = 0;
  for (const Variable& parameter : read_parameters(tokens, is_own_head ? function.template_parameters : Range{})) {
    ranks[tokens[parameter.name]] = tokens.has(parameter.declarator, {"..."}) ? kNowhere : ++rank;
  }

  const std::vector<Variable> parameters = read_parameters(tokens, function.parameters);
  differ_ = differ_ || (!is_empty_ && parameters.size() != parameters_.size());
  is_empty_ = false;
  for (std::size_t position = 0; position < parameters.size(); ++position) {
    const Variable& written = parameters[position];
    Parameter parameter;
    for (std::size_t i = written.type.begin; i < written.declarator.end; ++i) {
      if (i != written.name) parameter.type += tokens[i];
      if (const auto found = ranks.find(tokens[i]); found != ranks.end()) {
        parameter.deduces = std::max(parameter.deduces, found->second);
      }
    }
    if (tokens.has(written.declarator, {"..."})) pack_ = std::min(pack_, position);
    deduced_ = std::max(deduced_, parameter.deduces);
    if (position == parameters_.size()) parameters_.push_back(parameter);
    if (parameter.type != parameters_[position].type) {
      differ_ = true;
      parameter.deduces = kNowhere;
    }
    parameters_[position].deduces = std::max(parameters_[position].deduces, parameter.deduces);
  }
}

bool Overloads::needs_argument(std::size_t position, std::size_t given) const {
  return position >= std::min(pack_, parameters_.size()) || parameters_[position].deduces > given;
}

Launchers::Launchers(const Program& program) : launches_(program.declarations().size()) {
  std::vector<std::string_view> pending = add_kernel_templates(program);
  Users users = pending.empty() ? Users() : find_users(program);
  while (!pending.empty()) {
    const std::vector<std::size_t> found = std::exchange(users[pending.back()], {});
    pending.pop_back();
    for (const std::size_t index : found) {
      if (launches_[index]) continue;
      launches_[index] = true;
      const Declaration& user = program.declarations()[index];
      if (user.is_constructor || user.is_destructor) constructed_.insert(user.names[0]);
      if (user.is_template) pending.push_back(add_host_template(program, user));
    }
  }
}

// Returns their names.
std::vector<std::string_view> Launchers::add_kernel_templates(const Program& program) {
  const auto is_kernel = [](const Declaration& function) { return function.is_kernel && is_primary(function); };
  std::vector<std::string_view> names;
  for (const Declaration& function : program.declarations()) {
    if (is_kernel(function) && function.is_template && kernels_.try_emplace(function.names[0]).second) {
      names.push_back(function.names[0]);
    }
  }
  for (const std::string_view name : names) {
    for (const std::size_t index : program.named(name)) {
      const Declaration& overload = program.declarations()[index];
      if (is_kernel(overload)) kernels_[name].add(program.tokens(), overload);
    }
  }
  return names;
}

// Returns the name by which other code reaches the function.
std::string_view Launchers::add_host_template(const Program& program, const Declaration& function) {
  const std::string_view name = function.names[0];
  const std::string_view class_name = program.class_of(function);
  if (!class_name.empty()) classes_.insert(class_name);
  if (name == "operator") {
    called_.insert(class_name);
    return class_name;
  }
  if (!class_name.empty()) methods_.insert(name);

  const auto [entry, is_new] = host_templates_.try_emplace(name);
  for (const std::size_t index : is_new ? program.named(name) : std::span<const std::size_t>()) {
    const Declaration& overload = program.declarations()[index];
    if (is_primary(overload) && !overload.on_device && !overload.is_destructor)
      entry->second.add(program.tokens(), overload);
  }
  return name;
}

const Overloads* Launchers::kernel(std::string_view name) const {
  const auto found = kernels_.find(name);
  return found != kernels_.end() ? &found->second : nullptr;
}

const Overloads* Launchers::host_template(std::string_view name) const {
  const auto found = host_templates_.find(name);
  return found != host_templates_.end() ? &found->second : nullptr;
}

}  // namespace gpukern::hostcode
