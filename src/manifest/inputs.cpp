#include "manifest/inputs.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/embedded.h"
#include "base/paths.h"
#include "base/source_text.h"
#include "base/spelling.h"
#include "base/strings.h"
#include "expr/value_list.h"
#include "manifest/manifest.h"
#include "tools/cuda/options/option_table.h"

namespace gpukern {
namespace {

Parameter read_parameter(const std::string& assignment, std::string_view flag) {
  const bool is_list = flag != "--set";
  const auto [name, text] = split_assignment(assignment, flag, is_list ? "KEY=a,b,c" : "KEY=VALUE");
  Parameter parameter{name, fmt::format("{} {}", flag, abbreviated(assignment))};
  check_parameter_name(name, parameter.place);
  parameter.is_macro = flag == "--each-define";
  parameter.selects_rows = true;
  std::set<std::string_view> seen;
  for (const std::string_view value : is_list ? split_value_list(text) : std::vector<std::string_view>{text}) {
    if (is_list && value.empty())
      throw Error(ErrorKind::input, parameter.place + ": a value is empty", "remove the extra comma");
    if (seen.insert(value).second) parameter.values.push_back(Value::untyped(value));
  }
  return parameter;
}

// A list of values that another option overrules is a mistake.
void refuse_lost_values(const std::vector<Parameter>& params, const std::vector<std::string>& options) {
  const auto refuse = [](const Parameter& list, const std::string& other) {
    throw Error(ErrorKind::input, fmt::format("{} is given twice: by {} and by {}", list.name, list.place, other),
                "keep one of them");
  };
  std::map<std::string_view, const Parameter*> lists;
  for (const Parameter& parameter : params) {
    if (const auto list = lists.find(parameter.name); list != lists.end()) refuse(*list->second, parameter.place);
    if (!parameter.place.starts_with("--set")) lists.emplace(parameter.name, &parameter);
  }
  for (auto word = options.begin(); !lists.empty() && word != options.end(); ++word) {
    const auto match = match_option(*word);
    if (!match) continue;
    const std::string value(match->needs_next_word() && word + 1 != options.end() ? *++word
                                                                                  : match->value.value_or(""));
    const auto list = lists.find(split(value, "=").front());
    if (match->spec->use == OptionSpec::Use::define && list != lists.end() && list->second->is_macro)
      refuse(*list->second, "-D" + value);
  }
}

std::shared_ptr<const Recipe> command_line_recipe(const InputOptions& inputs) {
  Recipe recipe;
  recipe.params = typed_parameters(inputs);
  refuse_lost_values(recipe.params, inputs.options);
  TextTotal headers_total;
  for (const std::string& text : inputs.headers) {
    const auto [name, path] = split_assignment(text, "--header", "NAME=FILE");
    const auto& header = recipe.headers[name] = SourceFile::read(path, "header");
    headers_total.add(header->text.text().size(), "--header " + text);
  }
  for (const std::string& name : inputs.names) recipe.names.emplace_back(name, "--name", Template::Unfilled::error);

  // A macro's value or a path may hold a $ for reasons of its own.
  OptionWords& options = recipe.options.emplace_back(OptionWords{.folder = absolute_path(".")});
  for (const std::string& word : inputs.options) options.words.emplace_back(word, word, Template::Unfilled::text);
  if (!inputs.opt.empty()) recipe.opt = nvrtc::parse_opt_level(inputs.opt, "--opt");
  if (inputs.no_default_includes) recipe.default_includes = false;
  if (inputs.device_only) recipe.device_only = true;
  recipe.virtual_archs = inputs.virtual_archs;
  if (inputs.lto) recipe.lto = true;
  for (const std::string& word : inputs.link_options)
    recipe.link_options.emplace_back(word, word, Template::Unfilled::text);
  return std::make_shared<const Recipe>(std::move(recipe));
}

void keep_only(std::vector<Family>& families, const std::vector<std::string>& wanted, std::string_view what) {
  std::vector<std::string> names;
  names.reserve(families.size());
  for (const Family& family : families) names.push_back(family.name);
  refuse_unknown_names(wanted, names, what);
  const std::set<std::string_view> kept(wanted.begin(), wanted.end());
  std::erase_if(families, [&](const Family& family) { return !kept.contains(family.name); });
}

std::vector<Family> read_one_input(const std::string& input) {
  if (std::string_view name = input; consume_prefix(name, "builtin:")) {
    std::vector<Family> families = builtin_families();
    keep_only(families, {lower_case(name)}, "built-in kernel");
    return families;
  }
  const std::string extension = extension_of(input);
  if (extension == ".json") return read_manifest(input);
  if (extension == ".gpkb" || extension == ".jsonl") {
    const char* const kind = extension == ".gpkb" ? "bundle" : "recording";
    throw Error(ErrorKind::input, fmt::format("{}: a {} cannot be used here", input, kind),
                fmt::format("give {}s to compile, inspect or warm, apart from other inputs", kind));
  }
  if (jitlink::names_compiled_code(input)) {
    throw Error(ErrorKind::input, fmt::format("{}: a {} file cannot be an input", input, extension),
                "name a CUDA source file, a manifest (.json) or builtin:NAME, or add --link to link it");
  }
  Family family{.name = input == "-" ? "kernel" : stem_of(input)};
  family.layers.push_back({std::make_shared<const Recipe>(Recipe{.sources = {SourceFile::read(input, "source")}})});
  return {family};
}

// The program is called after its first unit.
Family read_units(const std::vector<std::string>& inputs) {
  std::vector<LinkedFile> units;
  for (const std::string& input : inputs) {
    if (input.starts_with("builtin:") || is_among(extension_of(input), {".json", ".jsonl", ".gpkb"})) {
      throw Error(ErrorKind::input, fmt::format("--link takes sources and compiled code, and not {}", input),
                  "leave out --link; a manifest's kernel lists its units in \"link\"");
    }
    units.push_back(LinkedFile::read(input));
  }
  if (units.empty()) throw Error(ErrorKind::input, "there is nothing to link", "name the units");
  Family family{.name = stem_of(units.front().path)};
  family.layers.push_back({std::make_shared<const Recipe>(Recipe{.link = std::move(units)})});
  return family;
}

std::vector<Family> read_families(const InputOptions& inputs) {
  if (inputs.link) return {read_units(inputs.inputs)};
  std::vector<Family> families;
  for (const std::string& input : inputs.inputs) std::ranges::move(read_one_input(input), std::back_inserter(families));
  if ((inputs.lto || !inputs.link_options.empty()) && !std::ranges::all_of(families, &Family::is_link)) {
    throw Error(ErrorKind::input,
                fmt::format("{} is only for a program that is linked", inputs.lto ? "--lto" : "--link-option"),
                "add --link, or for LTO IR alone write --emit ltoir");
  }
  return families;
}

}  // namespace

std::vector<Family> read_inputs(const InputOptions& inputs) {
  if (std::ranges::count(inputs.inputs, "-") > 1) {
    throw Error(ErrorKind::input, "standard input is named twice", "give - only once");
  }
  const std::shared_ptr<const Recipe> command_line = command_line_recipe(inputs);
  std::vector<Family> families = read_families(inputs);
  if (!inputs.kernels.empty()) keep_only(families, inputs.kernels, "kernel");

  std::set<std::string> used;
  for (Family& family : families) {
    family.layers.push_back({command_line, std::nullopt, /*is_shared=*/true});
    if (!command_line->params.empty()) used.merge(family.used_keys());
  }
  refuse_unused_keys(*command_line, used);
  return families;
}

std::vector<Family> builtin_families() {
  std::vector<Family> families;
  for (const char* const manifest : {"reduce/gpukern.json", "linalg/gpukern.json"})
    std::ranges::move(read_manifest(join_path(kEmbeddedFolder, manifest)), std::back_inserter(families));
  return families;
}

std::vector<Parameter> typed_parameters(const InputOptions& inputs) {
  std::vector<Parameter> params;
  params.reserve(inputs.each.size() + inputs.each_define.size() + inputs.set.size());
  for (const std::string& text : inputs.each) params.push_back(read_parameter(text, "--each"));
  for (const std::string& text : inputs.each_define) params.push_back(read_parameter(text, "--each-define"));
  for (const std::string& text : inputs.set) params.push_back(read_parameter(text, "--set"));
  return params;
}

std::pair<std::string, std::string> split_assignment(const std::string& text, std::string_view flag,
                                                     std::string_view form) {
  const std::size_t equals = text.find('=');
  const std::string_view name = trim(std::string_view(text).substr(0, equals));
  if (equals == std::string::npos || name.empty()) {
    throw Error(ErrorKind::input, fmt::format("{} cannot read '{}'", flag, text),
                fmt::format("write {} {}", flag, form));
  }
  return {std::string(name), text.substr(equals + 1)};
}

bool changes_the_compile(const InputOptions& inputs) {
  return !inputs.headers.empty() || !inputs.names.empty() || !inputs.options.empty() || !inputs.opt.empty() ||
         inputs.no_default_includes || inputs.device_only || !inputs.virtual_archs.empty() || inputs.link ||
         inputs.lto || !inputs.link_options.empty();
}

}  // namespace gpukern
