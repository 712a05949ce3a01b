#include "manifest/family.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/files.h"
#include "base/paths.h"
#include "base/source_text.h"
#include "base/spelling.h"
#include "base/strings.h"
#include "tools/nvcc/actions.h"
#include "tools/nvrtc/actions.h"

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
  replace_if_set(recipe.lto, top.lto);
  if (!top.virtual_archs.empty()) recipe.virtual_archs = top.virtual_archs;
  if (top.link) append(recipe.link ? *recipe.link : recipe.link.emplace(), *top.link);
  append(recipe.link_options, top.link_options);
  replace_if_set(recipe.arch_specific, top.arch_specific);
  for (const auto& [figure, ceiling] : top.budget) recipe.budget[figure] = ceiling;
  append(recipe.options, top.options);
  append(recipe.names, top.names);
  append(recipe.where, top.where);
  for (const auto& [name, file] : top.headers) recipe.headers[name] = file;
}

void for_each_text(const Recipe& recipe, const std::function<void(const Template&)>& visit) {
  for (const auto& source : recipe.sources) visit(source->text);
  for (const LinkedFile& file : recipe.link.value_or(std::vector<LinkedFile>{})) {
    if (file.source) visit(file.source->text);
  }
  for (const Template& option : recipe.link_options) visit(option);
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

LinkedFile LinkedFile::read(const std::string& path) {
  return of(path, read_input(path, "unit", jitlink::kMaxLinkBytes));
}

LinkedFile LinkedFile::of(const std::string& path, std::string bytes) {
  const std::string whole_path = absolute_path(path == "-" ? "kernel.cu" : path);
  if (jitlink::names_compiled_code(path) || jitlink::is_binary_code(bytes))
    return {whole_path, nullptr, CompiledFile::of(path, std::move(bytes))};
  return {whole_path, SourceFile::of(path, std::move(bytes))};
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

std::vector<bool> Family::layers_for(Arch target) const {
  std::vector<bool> chosen;
  chosen.reserve(layers.size());
  for (const Layer& layer : layers) chosen.push_back(!layer.only_for || covers(*layer.only_for, target));
  return chosen;
}

std::vector<const Recipe*> Family::recipes_in(const std::vector<bool>& chosen_layers) const {
  std::vector<const Recipe*> recipes;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    if (chosen_layers[i]) recipes.push_back(layers[i].recipe.get());
  }
  return recipes;
}

Recipe Family::recipe_of(const std::vector<bool>& chosen_layers) const {
  const std::set<std::string> used = used_keys();
  Recipe recipe = Recipe::of_layers(recipes_in(chosen_layers), [&](const Parameter& parameter) {
    return parameter.is_macro || used.contains(parameter.name);
  });
  for (Row& row : recipe.rows)
    std::erase_if(row.values, [&](const auto& value) { return !used.contains(value.first); });
  if (std::ranges::all_of(recipe.rows, [](const Row& row) { return row.values.empty(); })) recipe.rows.clear();
  return recipe;
}

bool Family::has_launch() const {
  return std::ranges::any_of(layers, [](const Layer& layer) { return layer.recipe->launch != nullptr; });
}

bool Family::is_link() const {
  return std::ranges::any_of(layers, [](const Layer& layer) { return layer.recipe->is_link(); });
}

std::set<std::string> Family::used_keys() const {
  std::set<std::string> used;
  std::multimap<std::string, const Expression*> shared_expressions;
  for (const Layer& layer : layers) {
    layer.recipe->collect_keys(used);
    for (const Parameter& parameter : layer.recipe->params) {
      if (!parameter.expression) continue;
      if (layer.is_shared) {
        shared_expressions.emplace(parameter.name, &*parameter.expression);
      } else {
        used.insert(parameter.expression->variables().begin(), parameter.expression->variables().end());
      }
    }
  }
  // A shared parameter's expression counts only if the parameter itself is used.
  for (std::vector<std::string> pending(used.begin(), used.end()); !pending.empty();) {
    const auto [first, last] = shared_expressions.equal_range(pending.back());
    pending.pop_back();
    for (auto entry = first; entry != last; ++entry) {
      for (const std::string& variable : entry->second->variables()) {
        if (used.insert(variable).second) pending.push_back(variable);
      }
    }
  }
  return used;
}

void refuse_unused_keys(const Recipe& recipe, const std::set<std::string>& used) {
  const auto check = [&](const std::string& key, const std::string& place) {
    if (used.contains(key)) return;
    const auto similar = nearest(key, {used.begin(), used.end()});
    std::string fix =
        fmt::format("write ${0}$ where it belongs, define it as a macro if that is what {0} is, or remove it", key);
    if (similar && (key.size() > 1 || lower_case(key) == lower_case(*similar)))
      fix = fmt::format("did you mean {}?", *similar);
    throw Error(ErrorKind::input,
                fmt::format("{}: the key {} is unused: no placeholder or expression names it", place, key), fix);
  };
  for (const Parameter& parameter : recipe.params) {
    if (!parameter.is_macro) check(parameter.name, parameter.place);
  }
  for (const Row& row : recipe.rows) {
    for (const auto& value : row.values) check(value.first, row.place);
  }
}

std::string_view Recipe::tool() const { return device_only.value_or(false) ? nvcc::kCompileTool : nvrtc::kCompileTool; }

std::string_view Family::tool() const {
  Recipe common;
  for (const Layer& layer : layers) {
    if (!layer.only_for) replace_if_set(common.device_only, layer.recipe->device_only);
  }
  return common.tool();
}

}  // namespace gpukern
