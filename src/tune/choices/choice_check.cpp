#include "tune/choices/choice_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/codec.h"
#include "base/strings.h"
#include "cache/dependencies/checker.h"
#include "manifest/variant_set.h"

namespace gpukern {
namespace {

Digest digest_of_variant(Request request, const Backend& backend) {
  request.embeds_paths = false;  // The folders in debug information make no code faster.
  request.target.output = OutputKind::cubin;
  for (Unit& unit : request.units) {
    if (unit.compile) unit.compile->embeds_paths = false;
  }
  return backend.digest_of(request);
}

// Returns every name by which an #include could have reached one of the toolkit's headers: each ending of its path.
std::set<std::string_view> toolkit_names(const Dependencies& dependencies) {
  std::set<std::string_view> names;
  for (const Dependency& dependency : dependencies) {
    if (dependency.kind != PathKind::file || !Roots::is_in_toolkit(dependency.path)) continue;
    for (std::string_view rest = dependency.path; contains(rest, "/");) {
      rest.remove_prefix(rest.find('/') + 1);
      names.insert(rest);
    }
  }
  return names;
}

std::optional<Digest> digest_on_disk(const std::string& path, const FileSystem& files) {
  if (files.status(path).kind != PathKind::file) return std::nullopt;
  return Digest::of(files.read(path).text);
}

// The headers of a link's unit have this before their portable paths.
std::string prefix_of_unit(std::size_t index) { return fmt::format("U{}:", index); }

std::string changed_header(const StoredChoice& choice, const Action& action, const std::string& prefix,
                           const FileSystem& files) {
  const Roots roots(action, {}, Roots::Naming::hidden);
  for (const auto& [noted, digest] : choice.headers) {
    std::string_view portable = noted;
    if (!consume_prefix(portable, prefix)) continue;
    const std::string path = roots.real_path(portable);
    const std::optional<Digest> now = digest_on_disk(path, files);
    if (now == digest) continue;
    return Change{!now     ? Change::Kind::vanished
                  : digest ? Change::Kind::edited
                           : Change::Kind::appeared,
                  path}
        .describe();
  }
  return "";
}

std::string changed_header(const StoredChoice& choice, const Request& request, const FileSystem& files) {
  std::string change = request.is_link() ? "" : changed_header(choice, request, "", files);
  for (std::size_t i = 0; i < request.units.size() && change.empty(); ++i) {
    if (const auto& compile = request.units[i].compile)
      change = changed_header(choice, *compile, prefix_of_unit(i), files);
  }
  return change;
}

// The toolkit's headers are first looked for in every -I folder. Noting those misses would add hundreds of lines.
void note_headers(StoredChoice& choice, const Dependencies& dependencies, const std::string& prefix) {
  const std::set<std::string_view> in_toolkit = toolkit_names(dependencies);
  for (const auto& [path, kind, digest, identity] : own_headers_of(dependencies)) {
    if (kind == PathKind::file) choice.headers[prefix + path] = digest;
    if (kind == PathKind::missing && !in_toolkit.contains(std::string_view(path).substr(path.find('/') + 1)))
      choice.headers[prefix + path] = std::nullopt;
  }
}

bool has(const Params& values, const std::string& name) {
  return std::ranges::count(values, name, &Params::value_type::first) > 0;
}

// Returns a digest of the values that the recipe gives the parameter.
Digest digest_of_declaration(const std::string& name, const Recipe& recipe) {
  const auto parameter = std::ranges::find(recipe.params, name, &Parameter::name);
  if (parameter == recipe.params.end()) return {};
  const auto texts = [](const std::vector<Value>& values) {
    std::vector<std::string> all;
    std::ranges::transform(values, std::back_inserter(all), &Value::text);
    return all;
  };
  return digest_of_fields(texts(parameter->values), texts(parameter->tune),
                          parameter->expression ? parameter->expression->text() : "");
}

bool is_listed(const std::string& name, const std::string& value, const std::vector<TuningAxis>& axes) {
  const auto axis = std::ranges::find(axes, name, &TuningAxis::name);
  return axis != axes.end() && std::ranges::any_of(axis->values, [&](const Value& listed) {
           return listed.equals(Value::untyped(value)) || plain_spelling(listed.text) == plain_spelling(value);
         });
}

// Returns those of the choice's values that the family still offers for tuning. Any other holds only if it is what the
// family gives anyway, as a default is.
std::vector<TuningAxis> offered_values(const StoredChoice& choice, const Family& family, const Recipe& recipe) {
  const std::vector<TuningAxis> axes = tuning_axes(family, choice.arch);
  std::vector<TuningAxis> offered;
  for (const auto& [name, value] : choice.values) {
    const auto noted = choice.unlisted.find(name);
    if (is_listed(name, value, axes) ||
        (noted != choice.unlisted.end() && noted->second == digest_of_declaration(name, recipe)))
      offered.push_back({name, {Value::untyped(value)}});
  }
  return offered;
}

// Returns "NAME=VALUE" if changing that single tuned value gives the program that was measured.
std::optional<std::string> measured_value(const StoredChoice& choice, const Family& family,
                                          const std::vector<TuningAxis>& offered, const Backend& backend) {
  for (const TuningAxis& axis : tuning_axes(family, choice.arch)) {
    std::vector<TuningAxis> axes = offered;
    axes.push_back(axis);
    const VariantSet set(family, {choice.arch, OutputKind::cubin}, axes);
    for (const Params& variant : set.list(VariantSet::IfMistaken::leave_out)) {
      if (agrees(variant, choice.problem) && digest_of_variant(set.request(variant), backend) == choice.program)
        return axis.name + "=" + values_named(variant, {axis.name}).front().second;
    }
  }
  return std::nullopt;
}

bool is_overruled(const StoredChoice& choice, const Recipe& recipe) {
  return std::ranges::any_of(choice.values, [&](const auto& chosen) {
    const auto parameter = std::ranges::find(recipe.params, chosen.first, &Parameter::name);
    const auto is_chosen = [&](const Value& value) { return value.equals(Value::untyped(chosen.second)); };
    return parameter != recipe.params.end() && parameter->selects_rows &&
           std::ranges::none_of(parameter->values, is_chosen);
  });
}

// Returns whether a value is set that the choice does not name, as when a derived parameter is given with --set.
bool is_given_more(const StoredChoice& choice, const Recipe& recipe) {
  return std::ranges::any_of(recipe.params, [&](const Parameter& parameter) {
    return parameter.selects_rows && !has(choice.problem, parameter.name) && !has(choice.values, parameter.name);
  });
}

struct ChosenVariants {
  std::vector<Params> variants;  // There are several only if the choice does not name all of the family's parameters.
  std::string why_none = "the manifest no longer allows its values";
};

ChosenVariants variants_for(const StoredChoice& choice, const VariantSet& offered) {
  ChosenVariants chosen;
  for (Params& variant : offered.list(VariantSet::IfMistaken::leave_out)) {
    if (!agrees(variant, choice.problem)) continue;
    const auto refused = std::ranges::find_if(
        choice.values, [&](const auto& value) { return !has(variant, value.first) || !agrees(variant, {value}); });
    if (refused == choice.values.end()) {
      chosen.variants.push_back(std::move(variant));
    } else {
      chosen.why_none = fmt::format("the manifest does not offer {}={}", refused->first, refused->second);
    }
  }
  return chosen;
}

CheckedChoice check_chosen_variant(const StoredChoice& choice, const Family& family, const Recipe& recipe,
                                   const Backend& backend) try {
  const std::vector<TuningAxis> offered = offered_values(choice, family, recipe);
  const VariantSet set(family, {choice.arch, OutputKind::cubin}, offered);
  const ChosenVariants chosen = variants_for(choice, set);
  CheckedChoice checked{.why_void = chosen.why_none};
  for (const Params& variant : chosen.variants) {
    Request request = set.request(variant);
    if (digest_of_variant(request, backend) == choice.program) {
      checked.why_void = changed_header(choice, request, backend.files);
      if (checked.why_void.empty()) return {std::move(request)};
    } else if (const auto measured = measured_value(choice, family, offered, backend)) {
      checked.why_void = "its values were edited: it was measured with " + *measured;
    } else {
      checked.why_void = "its sources or options changed";
    }
  }
  return checked;
} catch (const Error& error) {
  return {.why_void = error.cause()};
}

// Returns the values of the choice's problem for which the recipe lists only others.
Params unlisted_problem(const StoredChoice& choice, const Recipe& recipe) {
  std::vector<TuningAxis> lists;
  for (const Parameter& parameter : recipe.params) {
    if (!parameter.values.empty()) lists.push_back({parameter.name, parameter.values});
  }
  Params unlisted = choice.problem;
  std::erase_if(unlisted, [&](const auto& value) {
    return std::ranges::count(lists, value.first, &TuningAxis::name) == 0 ||
           is_listed(value.first, value.second, lists);
  });
  return unlisted;
}

// Returns the family with the values of the choice's problem set, as a request for that problem would set them.
Family with_problem_of(const StoredChoice& choice, Family family) {
  auto top = std::make_shared<Recipe>();
  for (const auto& [name, value] : choice.problem)
    top->params.push_back(
        {.name = name, .place = "its problem", .values = {Value::untyped(value)}, .selects_rows = true});
  family.layers.push_back({top});
  return family;
}

bool has_mistake(const Family& family, Arch arch) try {
  const VariantSet set(family, {arch, OutputKind::cubin});
  return false;
} catch (const Error&) {
  return true;
}

}  // namespace

void note_program(StoredChoice& choice, const Request& request, const Result& result, const Backend& backend) {
  choice.arch = request.target.arch;
  choice.program = digest_of_variant(request, backend);
  note_headers(choice, *result.dependencies, "");
  for (std::size_t i = 0; i < result.units.size(); ++i) {
    if (!result.units[i].is_file) note_headers(choice, *result.units[i].dependencies, prefix_of_unit(i));
  }
}

void note_unlisted_values(StoredChoice& choice, const Family& manifest) {
  const std::vector<TuningAxis> axes = tuning_axes(manifest, choice.arch);
  const Recipe recipe = manifest.recipe_of(manifest.layers_for(choice.arch));
  for (const auto& [name, value] : choice.values) {
    if (!is_listed(name, value, axes)) choice.unlisted[name] = digest_of_declaration(name, recipe);
  }
}

void note_unlisted_problem(StoredChoice& choice, const Family& manifest) {
  const Recipe recipe = manifest.recipe_of(manifest.layers_for(choice.arch));
  for (const auto& value : unlisted_problem(choice, recipe))
    choice.unlisted[value.first] = digest_of_declaration(value.first, recipe);
}

// A parameter that is gone does not disagree: a choice for it is then void, and that is worth telling.
bool agrees(const Params& variant, const Params& values) {
  return std::ranges::all_of(values, [&](const auto& value) {
    const auto own = std::ranges::find(variant, value.first, &Params::value_type::first);
    return own == variant.end() || own->second == value.second ||
           plain_spelling(own->second) == plain_spelling(value.second);
  });
}

CheckedChoice check_choice(const StoredChoice& choice, const Family& family, const Backend& backend) try {
  if (family.arch && !covers(*family.arch, choice.arch)) return {};
  const VariantSet asked(family, {choice.arch, OutputKind::cubin});
  const auto is_its_problem = [&](const Params& variant) { return agrees(variant, choice.problem); };
  if (is_overruled(choice, asked.recipe())) return {};
  // With no variant, `where` may only have refused the defaults beside a value that was set.
  const std::vector<Params> variants = asked.list(VariantSet::IfMistaken::leave_out);
  if (!variants.empty() && std::ranges::none_of(variants, is_its_problem)) return {};

  CheckedChoice checked = check_chosen_variant(choice, family, asked.recipe(), backend);
  if (variants.empty() || is_given_more(choice, asked.recipe())) checked.why_void.clear();
  return checked;
} catch (const Error&) {
  return {};  // A mistake in the manifest or the request shows when that is built.
}

std::string why_no_variant_fits(const StoredChoice& choice, const Family& manifest, const Backend& backend) try {
  if (manifest.arch && !covers(*manifest.arch, choice.arch))
    return fmt::format("the manifest does not build it for sm_{}", choice.arch.name());
  const Recipe declared = manifest.recipe_of(manifest.layers_for(choice.arch));
  if (!declared.launch) return "the manifest gives it no launch";

  const Family family = with_problem_of(choice, manifest);
  const Recipe recipe = family.recipe_of(family.layers_for(choice.arch));
  const ChosenVariants chosen = variants_for(
      choice, VariantSet(family, {choice.arch, OutputKind::cubin}, offered_values(choice, family, recipe)));
  if (chosen.variants.empty()) return chosen.why_none;

  // A problem that was given with --set is noted as that, or else shows it by being the program that was measured.
  for (const auto& [name, value] : unlisted_problem(choice, declared)) {
    if (!choice.unlisted.contains(name) && !check_chosen_variant(choice, family, recipe, backend).request)
      return fmt::format("the manifest does not offer {}={}", name, value);
  }
  return "";
} catch (const Error& error) {
  return has_mistake(manifest, choice.arch) ? "" : error.cause();  // A manifest's mistake shows when it is built.
}

}  // namespace gpukern
