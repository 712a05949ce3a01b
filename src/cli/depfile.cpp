#include "cli/depfile.h"

#include <fmt/core.h>

#include <algorithm>

#include "util/embedded.h"
#include "util/files.h"
#include "util/paths.h"
#include "util/strings.h"

namespace gpukern {
namespace {

// Escapes as both Make and Ninja read them.
std::string escaped(const std::string& path) {
  if (path.find_first_of("\n\r\t;=|") != std::string::npos) {
    throw Error(ErrorKind::input,
                fmt::format("a depfile cannot name {}: Make has no way to write one of its characters", path),
                "rename it without line ends, tabs, ';', '=' or '|'");
  }
  std::string text;
  std::size_t backslashes = 0;
  for (const char character : path) {
    if (contains(" #:", {&character, 1})) text.append(backslashes + 1, '\\');
    if (character == '$') text += '$';
    text += character;
    backslashes = character == '\\' ? backslashes + 1 : 0;
  }
  return text;
}

}  // namespace

Option depfile_option(std::string& path) {
  return {"--depfile", "FILE", "Write the files that were read, in Make's syntax", store_in(path)};
}

void refuse_depfile_among(const std::string& path, const std::vector<std::string>& outputs, const char* what) {
  if (path.empty() || std::ranges::count(outputs, absolute_path(path), absolute_path) == 0) return;
  throw Error(ErrorKind::input, fmt::format("{} is both the depfile and {}", path, what),
              "give the depfile a name of its own");
}

void Depfile::add(const Result& result) {
  if (path_.empty()) return;
  const std::lock_guard lock(mutex_);
  files_.insert(result.sources.begin(), result.sources.end());
  for (const Dependency& dependency : *result.dependencies) {
    // A result from a bundle, or from a toolkit that is not here, has headers with no place on this machine.
    const std::string path = result.roots.real_path(dependency.path);
    if (dependency.kind == PathKind::file && !result.roots.all().empty() && path.starts_with('/')) files_.insert(path);
  }
}

void Depfile::write(std::vector<std::string> targets) const {
  if (path_.empty()) return;
  if (targets.empty()) targets.push_back(path_);
  for (std::string& target : targets) target = escaped(target);

  std::string rule = join(targets, " ") + ":";
  // An empty rule for each file, so that deleting a header does not stop Make.
  std::string empty_rules;
  for (const std::string& file : files_) {
    if (is_embedded_path(file)) continue;
    refuse_to_overwrite(path_, file);
    const std::string name = escaped(display_path(absolute_path(file)));
    rule += " \\\n  " + name;
    if (!contains(name, "%")) empty_rules += "\n" + name + ":\n";
  }
  write_output(path_, rule + "\n" + empty_rules);
}

}  // namespace gpukern
