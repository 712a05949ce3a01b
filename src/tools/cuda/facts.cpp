#include "tools/cuda/facts.h"

#include <fmt/core.h>

#include <set>

#include "base/codec.h"
#include "base/paths.h"
#include "base/strings.h"
#include "tools/cuda/options/folder_marks.h"
#include "tools/cuda/options/option_table.h"

namespace gpukern {
namespace {

using Topic = Fact::Topic;

std::string stored_text(const std::string& text) {
  constexpr std::size_t longest = 1024;
  return text.size() <= longest ? text : abbreviated(text);
}

}  // namespace

FactList::FactList(const Action& action, std::string program, bool spelled_folders_count)
    : action_(action), program_(std::move(program)), spelled_folders_count_(spelled_folders_count) {
  const Roots roots(action, {}, Roots::Naming::hidden);
  for (const Root& root : roots.all()) real_folders_[root.visible] = root.real;
}

void FactList::add_files() {
  for (const OriginFile& file : action_.origin.files) {
    // An options file has no digest, as only the options in it count.
    if (file.unfilled == Digest{}) continue;
    const std::string& name = file.name == action_.program().name ? program_ : file.name;
    facts_.push_back({Topic::file, name, file.unfilled, file.path.empty() ? "" : absolute_path(file.path)});
  }
}

void FactList::add_options(std::span<const std::string> words, const std::string& lto_note) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::string text = words[i];
    if (const FolderMark* const mark = spelled_folders_count_ ? nullptr : folder_mark_in(text)) {
      folder_flags_[text.substr(mark->option.size())] = fmt::format("{} ", mark->spelling);
      continue;
    }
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
    } else if (match->spec->short_name == "dlto") {
      add(Topic::words, "-dlto", text + lto_note);
    } else {
      add(Topic::words, fmt::format("--{}", match->spec->name), text);
    }
  }
}

void FactList::add_values() {
  std::set<std::string> told;
  for (const Fact& fact : facts_) told.insert(fact.text);
  for (const auto& [name, value] : action_.origin.params) {
    const std::string text = fmt::format("{}={}", name, value);
    if (!told.contains(stored_text("-D" + text))) add(Topic::words, name + "=", text);
  }
}

void FactList::add_settings() {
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

  add_flag(action_.target.output == OutputKind::lto_ir, "--emit ltoir");
}

void FactList::add(Topic topic, std::string_view subject, const std::string& text) {
  facts_.push_back({topic, stored_text(std::string(subject)), Digest::of(text), "", false, stored_text(text)});
}

void FactList::add_folder(Topic topic, const char* subject, const std::string& before, const std::string& folder,
                          const std::string& after) {
  if (!folder.starts_with('/')) return add(topic, subject, before + folder + after);
  const auto hidden = real_folders_.find(folder);
  const bool is_hidden = hidden != real_folders_.end();
  const std::string& real = is_hidden ? hidden->second : folder;
  const bool counts = action_.embeds_paths || (spelled_folders_count_ && !is_hidden);
  facts_.push_back({topic, subject, digest_of_fields(before, after), real, counts, before + real + after});
}

Description describe_compile(const Action& action, const std::vector<Fact>& more) {
  FactList facts(action, action.program().name, /*spelled_folders_count=*/false);
  facts.add_files();
  facts.add_options(action.options);
  facts.add_values();
  facts.add_settings();
  for (const Fact& fact : more) facts.add(fact.topic, fact.subject, fact.text);
  return {.program = action.program().name,
          .facts = facts.take(),
          .folder_noun = "the source's folder",
          .why_paths_count = action.embeds_paths ? kDebugHoldsPaths : "",
          .cached_apart = "it was compiled from the command line or a manifest, and a program's call is cached apart",
          .last_resort = "what gpukern gives the compiler for it changed, as after an upgrade"};
}

}  // namespace gpukern
