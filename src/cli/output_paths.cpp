#include "cli/output_paths.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "util/codec.h"
#include "util/files.h"
#include "util/paths.h"
#include "util/strings.h"

namespace gpukern {
namespace {

// Only what is safe in a shell and a makefile. A digest keeps apart the texts that would otherwise become equal.
std::string as_file_name(const std::string& text, std::size_t longest) {
  std::string name = text.substr(0, longest);
  for (char& character : name) {
    const bool is_ascii = static_cast<unsigned char>(character) < 0x80;
    if (is_ascii && !is_identifier_character(character) && !contains(".+-", {&character, 1})) character = '_';
  }
  return name == text ? name : name + "-" + Digest::of(text).hex().substr(0, 6);
}

std::string stem_for(const Workload::Subject& subject, bool with_params, bool with_target) {
  // A source file's own stem is a file name already.
  const bool is_stem = !subject.sources.empty() && subject.name == stem_of(subject.sources.front());
  std::string stem = is_stem ? subject.name : as_file_name(subject.name, 64);
  std::string settings;
  for (const auto& [key, value] : with_params ? subject.params : Params{})
    settings += fmt::format(".{}-{}", as_file_name(key, 64), as_file_name(value, 24));
  stem += settings.size() <= 120 ? settings : "." + digest_of_fields(subject.params).hex().substr(0, 12);
  return with_target ? stem + "." + subject.target.name() : stem;
}

bool names_folder(const std::string& typed) { return typed.empty() || typed.ends_with('/') || is_folder(typed); }

bool names_file(const std::string& typed) {
  if (names_folder(typed)) return false;
  return typed == "-" || extension_of(typed) == ".ptx" || extension_of(typed) == ".cubin" || path_exists(typed);
}

}  // namespace

std::vector<std::string> output_paths(const Workload& workload, const std::string& typed) {
  const bool is_alone = workload.size() == 1;
  if (!is_alone && names_file(typed)) {
    throw Error(ErrorKind::input, fmt::format("-o {} is one file, but there are {} results", typed, workload.size()),
                "name a folder, or ask for one variant and one architecture");
  }

  std::vector<Workload::Subject> subjects;
  subjects.reserve(workload.size());
  for (std::size_t index = 0; index < workload.size(); ++index) subjects.push_back(workload.subject(index));
  const bool with_target =
      std::ranges::count(subjects, subjects.front().target, &Workload::Subject::target) != std::ssize(subjects);

  std::vector<std::string> paths;
  std::map<std::string, int> uses;
  for (const Workload::Subject& subject : subjects) {
    std::string stem = stem_for(subject, !is_alone, with_target);
    // Two inputs in different folders may have one name.
    for (const std::string wanted = stem; uses[stem]++ > 0;) stem = fmt::format("{}.{}", wanted, uses[wanted]);
    const char* const extension = subject.target.output == Output::ptx ? ".ptx" : ".cubin";
    const std::string name = stem + (subject.is_lto_ir ? ".ltoir" : extension);
    paths.push_back(is_alone && !names_folder(typed) ? typed : join_path(typed, name));
    for (const std::string& source : subject.sources) refuse_to_overwrite(paths.back(), source);
  }
  for (const std::string& file : workload.files()) refuse_to_overwrite(typed, file);
  return paths;
}

}  // namespace gpukern
