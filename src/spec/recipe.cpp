#include "spec/recipe.h"

#include "util/files.h"
#include "util/paths.h"
#include "util/source_text.h"

namespace gpukern {
namespace {

template <typename T>
void append(std::vector<T>& to, const std::vector<T>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

template <typename T>
void replace_if_set(std::optional<T>& value, const std::optional<T>& top) {
  if (top) value = top;
}

void overlay_all_but_parameters(Recipe& recipe, const Recipe& top) {
  if (!top.sources.empty()) recipe.sources = top.sources;
  if (!top.rows.empty()) recipe.rows = top.rows;
  if (top.launch) recipe.launch = top.launch;
  replace_if_set(recipe.opt, top.opt);
  replace_if_set(recipe.default_includes, top.default_includes);
  replace_if_set(recipe.device_only, top.device_only);
  replace_if_set(recipe.arch_specific, top.arch_specific);
  replace_if_set(recipe.budget.registers, top.budget.registers);
  replace_if_set(recipe.budget.spill_bytes, top.budget.spill_bytes);
  replace_if_set(recipe.budget.shared_bytes, top.budget.shared_bytes);
  replace_if_set(recipe.budget.stack_bytes, top.budget.stack_bytes);
  append(recipe.options, top.options);
  append(recipe.names, top.names);
  append(recipe.where, top.where);
  for (const auto& [name, file] : top.headers) recipe.headers[name] = file;
}

void for_each_text(const Recipe& recipe, const std::function<void(const Template&)>& visit) {
  for (const auto& source : recipe.sources) visit(source->text);
  for (const auto& header : recipe.headers) visit(header.second->text);
  for (const Template& name : recipe.names) visit(name);
  for (const OptionWords& group : recipe.options) {
    for (const Template& word : group.words) visit(word);
  }
}

}  // namespace

std::shared_ptr<const SourceFile> SourceFile::read(const std::string& path, std::string_view role) {
  return of(path, read_input(path, role, kMaxSourceBytes));
}

std::shared_ptr<const SourceFile> SourceFile::of(const std::string& path, std::string bytes) {
  const std::string shown = path == "-" ? "<stdin>" : path;
  if (bytes.size() > kMaxSourceBytes) throw too_large(shown, "source", kMaxSourceBytes);
  std::string text = clean_source_text(std::move(bytes), shown);
  const Digest digest = Digest::of(text);
  return std::make_shared<const SourceFile>(
      SourceFile{path == "-" ? "" : absolute_path(path), digest,
                 Template(std::move(text), shown, Template::Unfilled::error_at_line)});
}

Recipe Recipe::of_layers(const std::vector<const Recipe*>& layers,
                         const std::function<bool(const Parameter&)>& is_wanted) {
  Recipe recipe;
  std::map<std::string_view, std::size_t> positions;
  for (const Recipe* const layer : layers) {
    overlay_all_but_parameters(recipe, *layer);
    for (const Parameter& parameter : layer->params) {
      if (!is_wanted(parameter)) continue;
      const auto [position, is_new] = positions.try_emplace(parameter.name, recipe.params.size());
      if (is_new) {
        recipe.params.push_back(parameter);
      } else {
        recipe.params[position->second].overlay(parameter);
      }
    }
  }
  return recipe;
}

void Recipe::collect_keys(std::set<std::string>& keys) const {
  for_each_text(*this, [&](const Template& text) { text.collect_keys(keys); });
  if (arch_specific) keys.insert(arch_specific->variables().begin(), arch_specific->variables().end());
  if (launch) keys.insert(launch->keys.begin(), launch->keys.end());
  for (const Expression& condition : where) keys.insert(condition.variables().begin(), condition.variables().end());
}

TextTotal Recipe::count_uses(KeyUses& uses) const {
  TextTotal around;
  for_each_text(*this, [&](const Template& text) { around.add(text.count_uses(uses), text.place()); });
  return around;
}

}  // namespace gpukern
