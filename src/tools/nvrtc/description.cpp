#include "tools/nvrtc/description.h"

#include <fmt/core.h>

#include <map>
#include <set>

#include "base/paths.h"
#include "base/strings.h"
#include "tools/nvrtc/actions.h"
#include "tools/nvrtc/calls/call.h"
#include "tools/nvrtc/options/option_table.h"

namespace gpukern::nvrtc {
namespace {

using Topic = Fact::Topic;

constexpr const char* kDebugHoldsPaths = "debug information holds the paths";

class FactFinder {
 public:
  FactFinder(const Action& action, const std::string& program) : action_(action), program_(program) {
    const Roots roots(action, {}, Roots::Naming::hidden);
    for (const Root& root : roots.all()) real_folders_[root.visible] = root.real;
  }

  std::vector<Fact> find() && {
    add_files();
    add_options();
    add_values();
    if (call_) {
      add_call();
    } else {
      add_settings();
    }
    return std::move(facts_);
  }

 private:
  void add_files() {
    for (const OriginFile& file : action_.origin.files) {
      // An options file has no digest, as only the options in it count.
      if (file.unfilled == Digest{}) continue;
      const std::string& name = file.name == action_.program().name ? program_ : file.name;
      facts_.push_back({Topic::file, name, file.unfilled, file.path.empty() ? "" : absolute_path(file.path)});
    }
  }

  // A call may spell an option in any way that NVRTC takes, and in two words.
  void add_options() {
    const std::span<const std::string> words = call_ ? options_of_call(action_) : action_.options;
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
      } else if (match->spec->short_name == "dlto" && call_ && call_->lto) {
        // LTO IR for sm_80 and for compute_80 have different keys.
        add(Topic::words, "-dlto", text + " for " + Target{action_.target.arch, *call_->lto}.name());
      } else {
        add(Topic::words, fmt::format("--{}", match->spec->name), text);
      }
    }
  }

  // These options only say how an include folder was given.
  bool note_folder_option(std::string_view word) {
    if (call_) return false;
    const bool is_system = consume_prefix(word, kSystemFolderOption);
    if (!is_system && !consume_prefix(word, kLastFolderOption)) return false;
    folder_flags_[std::string(word)] = is_system ? "-isystem " : "-idirafter ";
    return true;
  }

  // A value that an option of its name carries has been told already.
  void add_values() {
    std::set<std::string> told;
    for (const Fact& fact : facts_) told.insert(fact.text);
    for (const auto& [name, value] : action_.origin.params) {
      const std::string text = fmt::format("{}={}", name, value);
      if (!told.contains(stored_text("-D" + text))) add(Topic::words, name + "=", text);
    }
  }

  void add_call() {
    const std::string folder = folder_of(action_.program().name);
    add_folder(Topic::property, "the program's name", "", folder, (folder.empty() ? "" : "/") + program_);
    for (const std::string& name : action_.name_expressions) add(Topic::property, "the name expression", name);
    if (call_->names_arch) add(Topic::words, "-arch", "-arch");
  }

  void add_settings() {
    for (const std::string& name : action_.name_expressions) add(Topic::words, "--name", "--name " + name);
    for (std::size_t i = 0; i < action_.include_folders.size(); ++i) {
      const std::string& flag = folder_flags_.try_emplace(fmt::format("I{}", i), "-I ").first->second;
      add_folder(Topic::words, "-I", flag, action_.include_folders[i], "");
    }
    for (const auto& [folder, name] : action_.forced_includes)
      add_folder(Topic::words, "-include", "-include ", folder, (folder.empty() ? "" : "/") + name);
    const auto add_flag = [&](bool is_given, const char* flag) {
      if (is_given) add(Topic::words, flag, flag);
    };
    add_flag(!action_.default_includes, "--no-default-includes");
    add_flag(is_device_only(action_), "--device-only");
    add_flag(action_.target.output == OutputKind::lto_ir, "--emit ltoir");
  }

  void add(Topic topic, std::string_view subject, const std::string& text) {
    facts_.push_back({topic, stored_text(std::string(subject)), Digest::of(text), "", false, stored_text(text)});
  }

  // Adds a fact whose text has a folder in the middle.
  void add_folder(Topic topic, const char* subject, const std::string& before, const std::string& folder,
                  const std::string& after) {
    if (!folder.starts_with('/')) return add(topic, subject, before + folder + after);
    const auto hidden = real_folders_.find(folder);
    const bool is_hidden = hidden != real_folders_.end();
    const std::string& real = is_hidden ? hidden->second : folder;
    const bool counts = action_.embeds_paths || (call_ && !is_hidden);
    facts_.push_back({topic, subject, digest_of_fields(before, after), real, counts, before + real + after});
  }

  static std::string stored_text(const std::string& text) {
    constexpr std::size_t longest = 1024;
    return text.size() <= longest ? text : abbreviated(text);
  }

  const Action& action_;
  const std::string& program_;
  const std::optional<CallTraits> call_ = is_call(action_) ? std::optional(CallTraits::of(action_)) : std::nullopt;
  std::map<std::string, std::string> real_folders_;  // By the names that hide them.
  std::map<std::string, std::string> folder_flags_;  // By the folders' labels.
  std::vector<Fact> facts_;
};

std::string why_paths_of_call_count(const CallTraits& call) {
  if (call.is_debug) return kDebugHoldsPaths;
  return call.lto ? "LTO IR holds the paths" : kDependsOnPaths;
}

constexpr const char* kUpgraded = "what gpukern gives NVRTC for it changed, as after an upgrade";

}  // namespace

Description describe_compile(const Action& action) {
  return {.program = action.program().name,
          .facts = FactFinder(action, action.program().name).find(),
          .folder_noun = "the source's folder",
          .why_paths_count = action.embeds_paths ? kDebugHoldsPaths : "",
          .cached_apart = "it was compiled from the command line or a manifest, and a program's call is cached apart",
          .last_resort = kUpgraded};
}

// The name of its first input may be hidden, so it goes by the name of its origin.
Description describe_call(const Action& action) {
  const CallTraits call = CallTraits::of(action);
  return {.program = action.origin.name,
          .names_target = call.names_arch,
          .facts = FactFinder(action, action.origin.name).find(),
          .folder_noun = "the working folder",
          .why_paths_count = action.embeds_paths ? why_paths_of_call_count(call) : "",
          .cached_apart = "it was compiled for a program's call under `gpukern run`, which is cached apart",
          // Its PTX may lie under the key of another exposure than the one that is explained.
          .last_resort = action.target.output == OutputKind::cubin ? "only its PTX is cached" : kUpgraded};
}

}  // namespace gpukern::nvrtc
