#include "loader/query.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/paths.h"
#include "base/spelling.h"
#include "base/strings.h"
#include "manifest/inputs.h"
#include "manifest/manifest.h"
#include "manifest/plan.h"

namespace gpukern {

Query Query::of_manifest(const std::string& manifest, const std::string& kernel) {
  std::vector<Family> families =
      manifest.starts_with("builtin:") ? read_inputs({.inputs = {manifest}}) : read_manifest(manifest);
  std::vector<std::string> names;
  std::ranges::transform(families, std::back_inserter(names), &Family::name);
  if (kernel.empty() && names.size() > 1) {
    throw Error(ErrorKind::input, manifest + " has several kernels", "name one of " + join(names, ", "));
  }
  const std::string& name = kernel.empty() ? names.front() : kernel;
  refuse_unknown_names({name}, names, "kernel");

  Query query;
  query.family_ = std::move(*std::ranges::find(families, name, &Family::name));
  return query;
}

Query Query::of_bundle(std::shared_ptr<const Bundle> bundle, const std::string& kernel) {
  Query query;
  query.family_.name = kernel;
  query.bundle_ = std::move(bundle);
  return query;
}

void Query::set(const std::string& key, std::string_view value) {
  check_parameter_name(key, "the request");
  const auto known = std::ranges::find(values_, key, &Params::value_type::first);
  texts_.add(value.size(), key, known != values_.end() ? known->second.size() : 0);
  (known != values_.end() ? *known : values_.emplace_back(key, "")).second = value;
}

void Query::describe_problem(ProblemSpellings spellings) {
  const auto is_set = [&](const auto& value) {
    return std::ranges::count(values_, value.first, &Params::value_type::first) > 0;
  };
  problem_ = std::move(spellings);
  for (ProblemSpellings::Exact& spelling : problem_.exact) std::erase_if(spelling.values, is_set);
  std::erase_if(problem_.usual, is_set);
}

Recipe& Query::recipe() {
  if (bundle_) throw Error(ErrorKind::input, "a kernel from a bundle is compiled already", "only set its parameters");
  return top_;
}

void Query::add_source(const std::string& path, std::string text) {
  if (stem_of(path).empty() || path == "-")
    throw Error(ErrorKind::input, "a source needs a file name", "call it kernel.cu, say");
  if (!family_.manifest.empty())
    throw Error(ErrorKind::input, "a manifest's kernel has its sources already", "add it to the manifest");
  std::vector<std::shared_ptr<const SourceFile>>& sources = recipe().sources;
  auto source = SourceFile::of(path, std::move(text));
  texts_.add(source->text.text().size(), path);
  sources.push_back(std::move(source));
  if (sources.size() == 1) family_.name = stem_of(path);
}

void Query::add_header(const std::string& name, std::string text) {
  if (name.empty()) throw Error(ErrorKind::input, "a header needs a name", "give the one that #include uses");
  auto header = SourceFile::of(name, std::move(text));
  const auto replaced = recipe().headers.find(name);
  texts_.add(header->text.text().size(), name,
             replaced != top_.headers.end() ? replaced->second->text.text().size() : 0);
  top_.headers[name] = std::move(header);
}

void Query::add_option(const std::string& word) {
  std::vector<OptionWords>& options = recipe().options;
  std::string here = absolute_path(".");
  texts_.add(word.size(), word);
  if (options.empty() || options.back().folder != here) options.push_back({.folder = std::move(here)});
  options.back().words.emplace_back(word, word, Template::Unfilled::text);
}

void Query::add_name(std::string expression) {
  constexpr const char* place = "a name expression";
  std::vector<Template>& names = recipe().names;
  texts_.add(expression.size(), place);
  names.emplace_back(std::move(expression), place, Template::Unfilled::error);
}

void Query::add_unit(LinkedFile unit) {
  std::optional<std::vector<LinkedFile>>& link = recipe().link;
  if (unit.source) texts_.add(unit.source->text.text().size(), unit.path);
  if (family_.name.empty()) family_.name = stem_of(unit.path);
  (link ? *link : link.emplace()).push_back(std::move(unit));
}

void Query::add_link_option(const std::string& word) {
  std::vector<Template>& options = recipe().link_options;
  texts_.add(word.size(), word);
  options.emplace_back(word, word, Template::Unfilled::text);
}

Family Query::family() const {
  auto top = std::make_shared<Recipe>(top_);
  for (const auto& [key, value] : values_) {
    top->params.push_back(
        {.name = key, .place = "the request", .values = {Value::untyped(value)}, .selects_rows = true});
  }
  Family whole = family_;
  whole.layers.push_back({top});
  if (!values_.empty()) refuse_unused_keys(*top, whole.used_keys());
  return whole;
}

std::optional<Request> Query::request_if_built(Target target) const {
  if (family_.name.empty()) throw Error(ErrorKind::input, "the request has no source", "add one");
  if (family_.arch && !covers(*family_.arch, target.arch)) return std::nullopt;
  std::vector<Family> families;
  families.push_back(family());
  const Plan plan(families, [&](const Family&) { return std::vector{target}; }, Plan::IfEmpty::allow);
  if (plan.size() == 0) return std::nullopt;
  if (plan.size() > 1) throw several_variants(name(), plan.request(0).origin.params, plan.request(1).origin.params);
  return plan.request(0);
}

Request Query::request(Target target) const {
  if (auto built = request_if_built(target)) return std::move(*built);
  throw Error(ErrorKind::input, fmt::format("{} is not built for {}", variant_label(name(), values_), target.name()),
              "see its arch and where fields in " + family_.manifest);
}

Error several_variants(const std::string& name, const Params& one, const Params& another) {
  std::vector<std::string> open;
  for (const auto& value : one) {
    if (std::ranges::count(another, value) == 0) open.push_back(value.first);
  }
  return {ErrorKind::input,
          fmt::format("the request fits several variants, such as {} and {}", variant_label(name, one),
                      variant_label(name, another)),
          open.empty() ? "remove the repeated one" : "set " + join(open, " or ")};
}

}  // namespace gpukern
