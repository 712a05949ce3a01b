#include "engine/history.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "util/paths.h"
#include "util/strings.h"

namespace gpukern {
namespace {

// In the order in which differences are told.
enum class Topic { file, setting };

using Subject = std::pair<Topic, std::string>;

// For a file, the digest of its text; for a setting, the words that a user would type.
using Facts = std::map<Subject, std::string>;

struct Outline {
  Digest key;
  std::vector<std::pair<Subject, std::string>> facts;

  static auto fields(auto& self) { return std::tie(self.key, self.facts); }
};

using History = std::vector<Outline>;

Digest history_name(const Request& request) {
  return digest_of_fields("history", request.program_name, request.target.arch);
}

Facts facts_of(const Request& request) {
  Facts facts;
  const auto add_setting = [&](std::string_view name, const std::string& words) {
    std::string& all = facts[{Topic::setting, abbreviated(std::string(name))}];
    all += (all.empty() ? "" : " ") + abbreviated(words);
  };
  for (const OriginFile& file : request.origin.files) facts[{Topic::file, file.name}] = file.unfilled.hex();
  for (const std::string& option : request.options) add_setting(split(option, "=").front(), option);
  for (const auto& [name, value] : request.origin.params) {
    if (!facts.contains({Topic::setting, "-D" + name})) add_setting(name, name + "=" + value);
  }
  for (const std::string& name : request.name_expressions) add_setting("--name " + name, "--name " + name);
  for (const ForcedInclude& header : request.forced_includes) add_setting("-include", "-include " + header.name);
  if (!request.include_folders.empty()) add_setting("-I", counted(request.include_folders.size(), "-I folder"));
  if (!request.default_includes) add_setting("--no-default-includes", "--no-default-includes");
  if (request.device_only) add_setting("--device-only", "--device-only");
  return facts;
}

std::string shown_file(const Request& request, const std::string& name) {
  const auto file = std::ranges::find(request.origin.files, name, &OriginFile::name);
  return file == request.origin.files.end() || file->path.empty() ? name : display_path(file->path);
}

struct Difference {
  Subject subject;
  const std::string* before;  // Null if it is new.
  const std::string* now;     // Null if it is gone.

  std::string describe(const Request& request) const {
    const bool is_file = subject.first == Topic::file;
    const std::string what = is_file ? shown_file(request, subject.second) : now != nullptr ? *now : *before;
    if (before == nullptr) return what + " was added";
    if (now == nullptr) return what + " was removed";
    return is_file ? what + " changed" : fmt::format("{} changed to {}", *before, *now);
  }
};

std::vector<Difference> differences(const Outline& before, const Facts& now) {
  std::vector<Difference> found;
  for (const auto& [subject, value] : before.facts) {
    const auto fact = now.find(subject);
    if (fact == now.end() || fact->second != value)
      found.push_back({subject, &value, fact == now.end() ? nullptr : &fact->second});
  }
  for (const auto& [subject, value] : now) {
    if (!std::ranges::binary_search(before.facts, subject, {}, &std::pair<Subject, std::string>::first)) {
      found.push_back({subject, nullptr, &value});
    }
  }
  std::ranges::sort(found, {}, &Difference::subject);
  return found;
}

// An edited file is a likelier story than a changed setting, since the other variants of a family differ by settings.
std::size_t distance(const std::vector<Difference>& found) {
  return 2 * found.size() -
         std::ranges::count(found, Topic::file, [](const Difference& one) { return one.subject.first; });
}

}  // namespace

void remember_request(Cache& cache, const Request& request, const Keys& keys) {
  constexpr std::size_t most_outlines = 32;
  History history = cache.read_note<History>(history_name(request)).value_or(History{});
  std::erase_if(history, [&](const Outline& outline) { return outline.key == keys.ptx; });
  const Facts facts = facts_of(request);
  history.insert(history.begin(), {keys.ptx, {facts.begin(), facts.end()}});
  if (history.size() > most_outlines) history.resize(most_outlines);
  cache.write_note(history_name(request), history);
}

std::string explain_new_request(const Cache& cache, const Request& request, const Keys& keys) {
  if (request.target.output == Output::cubin && cache.read_entry(keys.ptx)) return "only its PTX is cached";
  const History history = cache.read_note<History>(history_name(request)).value_or(History{});
  if (history.empty())
    return fmt::format("{} has not been compiled for {}", request.program_name, request.target.name());
  if (std::ranges::count(history, keys.ptx, &Outline::key) > 0) return "its cache entry was removed or damaged";

  const Facts facts = facts_of(request);
  const auto nearest =
      std::ranges::min_element(history, {}, [&](const Outline& old) { return distance(differences(old, facts)); });
  const std::vector<Difference> found = differences(*nearest, facts);
  if (found.empty()) {
    return request.embeds_paths ? "its folders changed, and debug information holds them" : "a value or option changed";
  }
  std::vector<std::string> phrases;
  phrases.reserve(found.size());
  for (const Difference& difference : found) phrases.push_back(difference.describe(request));
  return join_some(phrases, 3, "; ");
}

}  // namespace gpukern
