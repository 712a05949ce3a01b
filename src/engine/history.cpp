#include "engine/history.h"

#include <fmt/core.h>

#include <algorithm>
#include <compare>
#include <cstdint>
#include <map>
#include <set>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "model/compilation.h"
#include "model/roots.h"
#include "spec/option_table.h"
#include "util/codec.h"
#include "util/paths.h"
#include "util/strings.h"

namespace gpukern {
namespace {

// In the order in which differences are told.
enum class Topic {
  file,
  words,     // An option or a value, as the user or the program spelled it.
  property,  // Something that has no spelling. Its subject is a phrase, such as "the working folder".
};

// One ingredient of a request's key. Facts are in real paths, so they do not depend on what a request hides from NVRTC.
struct Fact {
  Topic topic = Topic::words;
  std::string subject;       // Two facts on one subject are told as a change from one to the other.
  Digest content;            // Of all but the path.
  std::string path;          // The file, or the absolute folder, that it names.
  bool path_counts = false;  // Whether another path would have given another key.
  std::string text;

  static auto fields(auto& self) {
    return std::tie(self.topic, self.subject, self.content, self.path, self.path_counts, self.text);
  }
};

auto subject_of(const Fact* fact) { return std::tie(fact->topic, fact->subject); }
auto content_of(const Fact* fact) { return std::tie(fact->topic, fact->subject, fact->content); }
auto whole_of(const Fact* fact) { return std::tie(fact->topic, fact->subject, fact->content, fact->path); }

// What the history keeps of one request.
struct Outline {
  Digest key;
  Digest variant;
  bool is_call = false;
  std::string why_paths_count;
  Digest order;             // Of the facts as they were given.
  std::uint64_t bytes = 0;  // Of the facts. Those of a large request are in a note of their own, and not here.
  std::vector<Fact> facts;  // Sorted by whole_of.

  static auto fields(auto& self) {
    return std::tie(self.key, self.variant, self.is_call, self.why_paths_count, self.order, self.bytes, self.facts);
  }
};

using History = std::vector<Outline>;

constexpr std::size_t kMostOutlines = 32;
constexpr std::size_t kMostInlineBytes = 4096;

const std::string& program_of(const Request& request) {
  return request.verbatim ? request.origin.name : request.program_name;
}

Digest history_note(const Request& request) {
  constexpr int version = 2;
  return digest_of_fields("history", version, program_of(request), request.target.arch);
}

// The last outline of a variant that has left the history, as those of a large family do.
Digest variant_note(const Request& request, const Digest& variant) {
  return digest_of_fields(history_note(request), variant);
}

Digest facts_note(const Outline& outline) { return digest_of_fields("facts", outline.key); }

class FactFinder {
 public:
  explicit FactFinder(const Request& request) : request_(request) {
    const Roots roots(request, {}, Roots::Naming::hidden);
    for (const Root& root : roots.all()) real_folders_[root.visible] = root.real;
  }

  std::vector<Fact> find() && {
    add_files();
    add_options();
    add_values();
    if (request_.verbatim) {
      add_call();
    } else {
      add_settings();
    }
    return std::move(facts_);
  }

 private:
  void add_files() {
    for (const OriginFile& file : request_.origin.files) {
      // An options file has no digest, as only the options in it count.
      if (file.unfilled == Digest{}) continue;
      const std::string& name = file.name == request_.program_name ? program_of(request_) : file.name;
      facts_.push_back({Topic::file, name, file.unfilled, file.path.empty() ? "" : absolute_path(file.path)});
    }
  }

  // A call may spell an option in any way that NVRTC takes, and in two words.
  void add_options() {
    const std::vector<std::string>& words = request_.options;
    for (std::size_t i = 0; i < words.size(); ++i) {
      std::string text = words[i];
      if (note_folder_option(words[i])) continue;
      const auto match = match_option(words[i]);
      if (!match) {
        add(Topic::words, split(text, "=").front(), text);
        continue;
      }
      const bool has_two_words = match->needs_next_word() && i + 1 < words.size();
      const std::string_view value = has_two_words ? words[++i] : match->value.value_or("");
      if (has_two_words) text.append(" ").append(value);

      const OptionSpec::Use use = match->spec->use;
      if (use == OptionSpec::Use::define || use == OptionSpec::Use::undefine) {
        add(Topic::words, value.substr(0, value.find_first_of("=(")), text);
      } else if (use == OptionSpec::Use::include_folder && text.ends_with(value)) {
        add_folder(Topic::words, "-I", text.substr(0, text.size() - value.size()), std::string(value), "");
      } else if (match->spec->short_name == "dlto" && request_.verbatim && request_.verbatim->lto) {
        // LTO IR for sm_80 and for compute_80 have different keys.
        add(Topic::words, "-dlto", text + " for " + Target{request_.target.arch, *request_.verbatim->lto}.name());
      } else {
        add(Topic::words, fmt::format("--{}", match->spec->name), text);
      }
    }
  }

  // These options only say how an include folder was given.
  bool note_folder_option(std::string_view word) {
    if (request_.verbatim) return false;
    const bool is_system = consume_prefix(word, kSystemFolderOption);
    if (!is_system && !consume_prefix(word, kLastFolderOption)) return false;
    folder_flags_[std::string(word)] = is_system ? "-isystem " : "-idirafter ";
    return true;
  }

  // A value that an option of its name carries has been told already.
  void add_values() {
    std::set<std::string> told;
    for (const Fact& fact : facts_) told.insert(fact.text);
    for (const auto& [name, value] : request_.origin.params) {
      const std::string text = fmt::format("{}={}", name, value);
      if (!told.contains(stored_text("-D" + text))) add(Topic::words, name + "=", text);
    }
  }

  void add_call() {
    const std::string folder = folder_of(request_.program_name);
    add_folder(Topic::property, "the program's name", "", folder, (folder.empty() ? "" : "/") + program_of(request_));
    for (const std::string& name : request_.name_expressions) add(Topic::property, "the name expression", name);
    if (request_.verbatim->names_arch) add(Topic::words, "-arch", "-arch");
  }

  void add_settings() {
    for (const std::string& name : request_.name_expressions) add(Topic::words, "--name", "--name " + name);
    for (std::size_t i = 0; i < request_.include_folders.size(); ++i) {
      const std::string& flag = folder_flags_.try_emplace(fmt::format("I{}", i), "-I ").first->second;
      add_folder(Topic::words, "-I", flag, request_.include_folders[i], "");
    }
    for (const auto& [folder, name] : request_.forced_includes)
      add_folder(Topic::words, "-include", "-include ", folder, (folder.empty() ? "" : "/") + name);
    const auto add_flag = [&](bool is_given, const char* flag) {
      if (is_given) add(Topic::words, flag, flag);
    };
    add_flag(!request_.default_includes, "--no-default-includes");
    add_flag(request_.device_only, "--device-only");
    add_flag(request_.target.output == Output::lto_ir, "--emit ltoir");
  }

  void add(Topic topic, std::string_view subject, const std::string& text) {
    facts_.push_back({topic, stored_text(std::string(subject)), Digest::of(text), "", false, stored_text(text)});
  }

  // For text that has a folder in the middle.
  void add_folder(Topic topic, const char* subject, const std::string& before, const std::string& folder,
                  const std::string& after) {
    if (!folder.starts_with('/')) return add(topic, subject, before + folder + after);
    const auto hidden = real_folders_.find(folder);
    const bool is_hidden = hidden != real_folders_.end();
    const std::string& real = is_hidden ? hidden->second : folder;
    const bool counts = request_.embeds_paths || (request_.verbatim && !is_hidden);
    facts_.push_back({topic, subject, digest_of_fields(before, after), real, counts, before + real + after});
  }

  static std::string stored_text(const std::string& text) {
    constexpr std::size_t longest = 1024;
    return text.size() <= longest ? text : abbreviated(text);
  }

  const Request& request_;
  std::map<std::string, std::string> real_folders_;  // By the names that hide them.
  std::map<std::string, std::string> folder_flags_;  // By the folders' labels.
  std::vector<Fact> facts_;
};

std::string why_paths_count(const Request& request) {
  if (!request.embeds_paths) return "";
  if (!request.verbatim || request.verbatim->is_debug) return "debug information holds the paths";
  return request.verbatim->lto ? "LTO IR holds the paths" : std::string(kShowsHiddenNames);
}

Outline outline_of(const Request& request, const Keys& keys) {
  Outline outline{.key = request.target.output == Output::lto_ir ? keys.lto_ir : keys.ptx,
                  .variant = digest_of_fields(request.origin.params),
                  .is_call = request.verbatim.has_value(),
                  .why_paths_count = why_paths_count(request),
                  .facts = FactFinder(request).find()};
  Encoder order;
  for (const Fact& fact : outline.facts) order.put(std::pair(fact.content, fact.topic == Topic::file ? "" : fact.path));
  outline.order = Digest::of(order.take());

  const std::string& folder = request.source_folder;
  const char* const subject = outline.is_call ? "the working folder" : "the source's folder";
  outline.facts.push_back({Topic::property, subject, {}, folder, request.embeds_paths, folder});
  std::ranges::sort(outline.facts, {}, [](const Fact& fact) { return whole_of(&fact); });
  outline.bytes = encode(outline.facts).size();
  return outline;
}

struct Difference {
  const Fact* before;  // Null if it is new.
  const Fact* now;     // Null if it is gone.

  const Fact* either() const { return now != nullptr ? now : before; }
  bool is_moved_path() const { return before != nullptr && now != nullptr && before->content == now->content; }
};

// Takes out of two sorted lists the facts that `view` makes equal, and returns them in pairs.
std::vector<Difference> take_pairs(std::vector<const Fact*>& before, std::vector<const Fact*>& now, auto view) {
  std::vector<Difference> pairs;
  for (auto old = before.begin(), fresh = now.begin(); old != before.end() && fresh != now.end();) {
    const auto order = view(*old) <=> view(*fresh);
    if (std::is_eq(order)) pairs.push_back({std::exchange(*old, nullptr), std::exchange(*fresh, nullptr)});
    if (std::is_lteq(order)) ++old;
    if (std::is_gteq(order)) ++fresh;
  }
  std::erase(before, nullptr);
  std::erase(now, nullptr);
  return pairs;
}

std::vector<const Fact*> facts_of(const Outline& outline) {
  std::vector<const Fact*> facts;
  facts.reserve(outline.facts.size());
  for (const Fact& fact : outline.facts) facts.push_back(&fact);
  return facts;
}

std::vector<Difference> differences(const Outline& old, const Outline& fresh) {
  std::vector<const Fact*> before = facts_of(old);
  std::vector<const Fact*> now = facts_of(fresh);

  take_pairs(before, now, whole_of);
  std::vector<Difference> found = take_pairs(before, now, content_of);
  std::erase_if(found, [](const Difference& moved) { return !moved.before->path_counts; });
  for (const Difference& changed : take_pairs(before, now, subject_of)) found.push_back(changed);
  for (const Fact* fact : before) found.push_back({fact, nullptr});
  for (const Fact* fact : now) found.push_back({nullptr, fact});
  return found;
}

// Since the variants of a family differ by their values, an edited file is a likelier story than a changed value. The
// least likely is that a file of the same name in another folder is the same program.
std::size_t distance(const std::vector<Difference>& found) {
  std::size_t sum = 0;
  for (const Difference& one : found) {
    const bool is_file = one.before != nullptr && one.now != nullptr && one.now->topic == Topic::file;
    sum += !is_file ? 2 : one.before->path == one.now->path ? 1 : 3;
  }
  return sum;
}

// Returns `text` on one line. Of a long one it keeps the start, and the part where it first differs from `other`.
std::string excerpt(const Fact& fact, const Fact* other) {
  constexpr std::size_t longest = 100;
  constexpr std::size_t reach = 20;
  std::string text = replace_all(valid_utf8(fact.text), "\n", " ");
  if (text.size() <= longest || !fact.path.empty()) return text;
  const std::size_t place =
      other != nullptr ? std::ranges::mismatch(fact.text, other->text).in1 - fact.text.begin() : 0;
  const std::size_t start = place > 2 * reach ? utf8_prefix(text, place - reach).size() : 0;
  const std::string part = utf8_prefix(text.substr(start), 3 * reach);
  return (start > 0 ? utf8_prefix(text, reach) + "..." : "") + part + (start + part.size() < text.size() ? "..." : "");
}

std::string describe(const Difference& difference) {
  const auto [before, now] = difference;
  const Fact& fact = *difference.either();
  const std::string subject = fact.topic == Topic::property ? fact.subject + " " : "";
  if (before == nullptr || now == nullptr) {
    return fmt::format("{}{} was {}", subject, fact.topic == Topic::file ? fact.subject : excerpt(fact, nullptr),
                       now != nullptr ? "added" : "removed");
  }
  if (fact.topic != Topic::file) {
    return fmt::format("{}{} changed to {}", subject, excerpt(*before, now), excerpt(*now, before));
  }
  const auto shown = [](const Fact* file) { return file->path.empty() ? file->subject : display_path(file->path); };
  return shown(before) == shown(now) ? shown(now) + " changed"
                                     : fmt::format("{} differs from {}", shown(now), shown(before));
}

std::string describe(std::vector<Difference> found, const Outline& old) {
  std::ranges::stable_sort(found, {}, [](const Difference& one) { return subject_of(one.either()); });
  std::vector<std::string> phrases;
  phrases.reserve(found.size());
  for (const Difference& difference : found) phrases.push_back(describe(difference));
  const bool tells_why = !old.why_paths_count.empty() && std::ranges::any_of(found, &Difference::is_moved_path);
  return join_some(phrases, 3, "; ") + (tells_why ? ", and " + old.why_paths_count : "");
}

// The facts of a far larger request are left unread, so that explaining a miss takes time in proportion to its own
// size.
bool read_facts(const Cache& cache, Outline& old, const Outline& now) {
  if (old.bytes > std::max<std::uint64_t>(4 * now.bytes, kMostInlineBytes)) return false;
  if (old.facts.empty()) old.facts = cache.read_note<std::vector<Fact>>(facts_note(old)).value_or(std::vector<Fact>{});
  return !old.facts.empty();
}

std::string never_compiled(const Request& request) {
  const bool names_arch = !request.verbatim || request.verbatim->names_arch;
  return fmt::format("{} has not been compiled into this cache{}", program_of(request),
                     names_arch ? " for " + request.target.name() : "");
}

}  // namespace

void remember_request(Cache& cache, const Request& request, const Keys& keys) {
  Outline outline = outline_of(request, keys);
  if (outline.bytes > kMostInlineBytes) cache.write_note(facts_note(outline), std::exchange(outline.facts, {}));

  History history = cache.read_note<History>(history_note(request)).value_or(History{});
  std::erase_if(history, [&](const Outline& old) { return old.key == outline.key; });
  history.insert(history.begin(), std::move(outline));
  if (history.size() > kMostOutlines) {
    cache.write_note(variant_note(request, history.back().variant), history.back());
    history.pop_back();
  }
  cache.write_note(history_note(request), history);
}

std::string explain_new_request(const Cache& cache, const Request& request, const Keys& keys) {
  constexpr const char* only_ptx = "only its PTX is cached";
  constexpr const char* removed = "its cache entry was removed or damaged";
  const bool is_cubin = request.target.output == Output::cubin;
  if (is_cubin && cache.read_entry(keys.ptx)) return only_ptx;
  History history = cache.read_note<History>(history_note(request)).value_or(History{});
  if (history.empty()) return never_compiled(request);

  const Outline now = outline_of(request, keys);
  if (history.size() == kMostOutlines) {
    if (auto own = cache.read_note<Outline>(variant_note(request, now.variant))) history.push_back(std::move(*own));
  }
  if (std::ranges::count(history, now.key, &Outline::key) > 0) return removed;
  std::erase_if(history, [&](const Outline& old) { return old.is_call != now.is_call; });
  if (history.empty()) {
    return now.is_call ? "it was compiled from the command line or a manifest, and a program's call is cached apart"
                       : "it was compiled for a program's call under `gpukern run`, which is cached apart";
  }

  const Outline* nearest = nullptr;
  std::vector<Difference> found;
  for (Outline& old : history) {
    if (!read_facts(cache, old, now)) continue;
    std::vector<Difference> candidate = differences(old, now);
    if (nearest != nullptr && distance(candidate) >= distance(found)) continue;
    nearest = &old;
    found = std::move(candidate);
  }
  if (nearest == nullptr) return "it was compiled only with a far longer list of options, values or names";
  if (!found.empty()) return describe(std::move(found), *nearest);
  if (nearest->order != now.order) return "the order of its options, headers or names changed";
  // A call's result may lie under the key of another exposure than the one that is explained here.
  if (!cache.read_entry(nearest->key)) return removed;
  return is_cubin && now.is_call ? only_ptx : "what gpukern gives NVRTC for it changed, as after an upgrade";
}

}  // namespace gpukern
