#include "manifest/request_builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/paths.h"
#include "base/strings.h"
#include "tools/nvcc/actions.h"
#include "tools/nvcc/option_set.h"

namespace gpukern {
namespace {

const OriginFile& add_file(Request& request, const std::string& name, const SourceFile& file,
                           const Fillings& fillings) {
  Template::Filled filled = file.text.fill(fillings);
  return request.origin.files.emplace_back(
      OriginFile{name, file.path, file.digest, std::move(filled.text), std::move(filled.added_lines)});
}

void add_sources(Request& request, const Recipe& recipe, const Fillings& fillings) {
  const SourceFile& first = *recipe.sources.front();
  InputFile program{first.path.empty() ? "kernel.cu" : file_name_of(first.path)};
  if (program.name.starts_with('-')) program.name.insert(0, "./");  // The compiler would see an option.
  request.source_folder = first.path.empty() ? absolute_path(".") : folder_of(first.path);
  program.content = add_file(request, program.name, first, fillings).filled;

  std::set<std::string> folders{request.source_folder};
  for (auto source = recipe.sources.begin() + 1; source != recipe.sources.end(); ++source) {
    // The name is relative to the first source, so that the text is the same in every checkout.
    const std::string name = std::filesystem::path((*source)->path).lexically_relative(request.source_folder);
    // There are two line feeds, in case the last file ended in a backslash.
    program.content += fmt::format("\n\n#line 1 {}\n", as_string_literal(name));
    program.content += add_file(request, name, **source, fillings).filled;

    // The compiler knows only the first file's folder.
    const std::string folder = folder_of((*source)->path);
    if (folders.insert(folder).second) request.include_folders.push_back(folder);
  }
  request.inputs.push_back(std::move(program));
}

template <typename OptionSet>
void add_options(Request& request, const Recipe& recipe, const Fillings& fillings,
                 const std::vector<std::string>& macros) {
  OptionSet options;
  options.add(nvrtc::options_of(recipe.opt.value_or(nvrtc::OptLevel::aggressive)), "", "");
  for (const OptionWords& group : recipe.options) {
    std::vector<std::string> words;
    words.reserve(group.words.size());
    for (const Template& word : group.words) words.push_back(word.fill(fillings).text);
    options.add(words, group.folder, group.place);
  }
  options.add(macros, "", "");
  options.apply_to(request);
}

// Debug information holds the folders, and two ways to spell one folder must not give two outputs.
void resolve_folders(Request& request) {
  const auto resolve = [](std::string& folder) { folder = resolved_path(folder).value_or(folder); };
  resolve(request.source_folder);
  std::ranges::for_each(request.include_folders, resolve);
  for (ForcedInclude& header : request.forced_includes) resolve(header.folder);
}

bool is_arch_specific(const Recipe& recipe, const std::vector<Parameter>& parameters, const Params& params, Arch arch) {
  if (!recipe.arch_specific) return false;
  const Scope scope = launch_scope(parameters, params, arch.number, 0, std::nullopt);
  std::vector<const Value*> arguments;
  for (const std::string& name : recipe.arch_specific->variables()) {
    const auto found = scope.find(name);
    if (found == scope.end() ||
        (name == "multiprocessors" && std::ranges::count(parameters, name, &Parameter::name) == 0))
      throw recipe.arch_specific->error("unknown name " + name, "use the kernel's parameters and arch");
    arguments.push_back(&found->second);
  }
  return recipe.arch_specific->holds(arguments);
}

}  // namespace

Request build_request(const std::string& name, const Recipe& recipe, const std::vector<Parameter>& parameters,
                      Params params, Target target) {
  if (is_arch_specific(recipe, parameters, params, target.arch)) target.arch.suffix = 'a';
  Request request;
  request.origin = {.name = name, .params = std::move(params)};
  request.budget = recipe.budget;
  request.target = target;
  request.default_includes = recipe.default_includes.value_or(true);
  request.tool = recipe.tool();

  Fillings fillings;
  std::vector<std::string> macros;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const auto& [key, value] = request.origin.params[i];
    if (parameters[i].is_macro) {
      macros.push_back(fmt::format("--nvrtc-option=-D{}={}", key, value));
    } else {
      fillings.emplace(key, value);
    }
  }

  add_sources(request, recipe, fillings);
  for (const auto& [header, file] : recipe.headers) {
    request.inputs.push_back({header, add_file(request, header, *file, fillings).filled});
  }
  std::set<std::string> names;
  for (const Template& expression : recipe.names) names.emplace(trim(expression.fill(fillings).text));
  request.name_expressions.assign(names.begin(), names.end());

  if (request.tool == nvcc::kCompileTool) {
    add_options<nvcc::OptionSet>(request, recipe, fillings, macros);
  } else {
    add_options<nvrtc::OptionSet>(request, recipe, fillings, macros);
  }
  if (request.embeds_paths) resolve_folders(request);
  return request;
}

}  // namespace gpukern
