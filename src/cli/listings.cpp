#include "cli/listings.h"

#include <fmt/core.h>

#include <set>
#include <span>

#include "cli/json.h"
#include "cli/table.h"
#include "spec/inputs.h"
#include "store/contents.h"
#include "util/embedded.h"
#include "util/strings.h"

namespace gpukern {
namespace {

Json size_json(const Backend& backend, const CacheSize& size) {
  return {{"cache_dir", backend.settings.cache_folder}, {"entries", size.entries}, {"bytes", size.bytes}};
}

std::string size_text(const Backend& backend, const CacheSize& size) {
  return fmt::format("{} in {}, in {}\n", counted(size.entries, "entry", "entries"), format_bytes(size.bytes),
                     backend.settings.cache_folder);
}

std::vector<std::string> compilers_of(const Entry& entry) {
  std::set<std::string> versions;
  for (const Candidate& candidate : entry.candidates) versions.insert(candidate.compiler_version);
  return {versions.begin(), versions.end()};
}

std::vector<std::string> texts_of(std::span<const Value> values) {
  std::vector<std::string> texts;
  std::ranges::transform(values, std::back_inserter(texts), &Value::text);
  return texts;
}

std::string describe(const Checks& checks) {
  if (!checks.range) return join(texts_of(checks.one_of), ", ");
  return fmt::format("{}{} to {}", checks.power_of_two ? "a power of two, " : "", checks.range->first.text,
                     checks.range->second.text);
}

}  // namespace

void print_toolchains(Console& console, Compiler& compiler) {
  if (compiler.toolchains().empty()) throw no_nvrtc();
  Json list = Json::array();
  std::vector<std::string> paragraphs;
  for (const Toolchain* toolchain : compiler.toolchains()) {
    const Installation& found = toolchain->installation;
    std::vector<std::string> includes = found.default_includes;
    std::erase_if(includes, is_embedded_path);
    std::vector<std::string> archs;
    archs.reserve(toolchain->capabilities.archs.size());
    for (const int arch : toolchain->capabilities.archs) archs.push_back(std::to_string(arch));

    list.push_back({{"version", toolchain->version()},
                    {"path", found.library},
                    {"build_id", found.build_id},
                    {"archs", toolchain->capabilities.archs},
                    {"include", includes},
                    {"observable", toolchain->capabilities.observable}});
    paragraphs.push_back(
        fmt::format("NVRTC {}  {}\n  build id       {}\n  architectures  {}\n  headers        {}\n{}",
                    toolchain->version(), found.library, found.build_id, join(archs, " "),
                    includes.empty() ? "none were found beside it" : join(includes, ", "),
                    toolchain->capabilities.observable
                        ? ""
                        : "  Its file calls cannot be observed, so programs that include files are not cached.\n"));
  }
  if (console.json) return print_json(console, {{"toolchains", list}});
  console.print(join(paragraphs, "\n"));
}

void print_builtins(Console& console) {
  Json list = Json::array();
  Table table({"kernel", "parameter", "warmed by default", "allowed"}, "l");
  for (const Family& family : builtin_families()) {
    Json params = Json::object();
    for (const Parameter& parameter : family.recipe_of(family.layers_for({})).params) {
      if (parameter.expression && parameter.checks.empty()) continue;
      const std::vector<std::string> values = texts_of(parameter.values);
      table.add({params.empty() ? "builtin:" + family.name : "", parameter.name,
                 parameter.expression ? "by type and architecture" : join(values, ", "), describe(parameter.checks)});
      params[parameter.name] = {
          {"values", values}, {"one_of", texts_of(parameter.checks.one_of)}, {"tune", texts_of(parameter.tune)}};
    }
    list.push_back({{"name", family.name}, {"params", params}});
  }
  if (console.json) return print_json(console, {{"builtins", list}});
  console.print(table.text());
}

void print_cache_entries(Console& console, const Backend& backend) {
  const CacheSize size = measure_cache(backend.cache);
  Json list = Json::array();
  Table table({"key", "variant", "arch", "nvrtc", "candidates"}, "llllr");
  for (const auto& [key, entry] : list_entries(backend.cache, "")) {
    table.add({key.hex().substr(0, 12), variant_label(entry.name, entry.params), entry.target.name(),
               join(compilers_of(entry), ", "), std::to_string(entry.candidates.size())});
    if (!console.json) continue;
    list.push_back({{"key", key.hex()},
                    {"name", entry.name},
                    {"params", object_of(entry.params)},
                    {"arch", entry.target.name()},
                    {"nvrtc", entry.candidates.front().compiler_version},
                    {"candidates", entry.candidates.size()}});
  }
  Json whole = size_json(backend, size);
  whole["results"] = std::move(list);
  if (console.json) return print_json(console, whole);
  console.print((size.entries > 0 ? table.text() + "\n" : "") + size_text(backend, size));
}

}  // namespace gpukern
