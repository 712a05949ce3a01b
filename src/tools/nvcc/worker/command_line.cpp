#include "tools/nvcc/worker/command_line.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/paths.h"
#include "base/strings.h"
#include "tools/cuda/options/folder_marks.h"
#include "tools/cuda/options/virtual_arch.h"
#include "tools/nvcc/actions.h"
#include "tools/nvcc/installation.h"
#include "tools/nvcc/safe_options.h"

namespace gpukern::nvcc {
namespace {

constexpr std::string_view kSpecialInQuotes = "$`\"\\\n";

// Gathers the host compiler's words. nvcc gives it those of -Xcompiler, then the folders, and then the macros.
class Builder {
 public:
  void add(std::string_view option) {
    if (option.starts_with(kVirtualArchOption)) return;
    if (const FolderMark* const mark = folder_mark_in(option)) {
      marks_[std::string(option.substr(mark->option.size()))] = mark->spelling;
    } else if (option.starts_with("-D") || option.starts_with("-U")) {
      if (is_for_preprocessor(option)) macros_.emplace_back(option);
    } else if (consume_prefix(option, kHostOption)) {
      if (is_for_preprocessor(option)) host_words_.emplace_back(option);
    } else if (consume_prefix(option, kArchListOption)) {
      host_words_.insert(host_words_.begin(), {"-U__CUDA_ARCH_LIST__", fmt::format("-D__CUDA_ARCH_LIST__={}", option)});
    } else if (consume_prefix(option, kHostIncludesOption)) {
      host_includes_ = parse_integer(option).value_or(0);
    } else if (consume_prefix(option, kEpochOption)) {
      line_.variables.push_back(fmt::format("SOURCE_DATE_EPOCH={}", option));
    } else if (const auto match = match_option(option); match && !match->needs_next_word()) {
      if (auto word = word_for_nvcc(*match->spec, match->value.value_or(""))) line_.options.push_back(std::move(*word));
    } else {
      throw Error(ErrorKind::input, fmt::format("nvcc has no option '{}'", abbreviated(std::string(option))),
                  "leave it out");
    }
  }

  CommandLine finish(const Action& action, const Roots& roots) && {
    if (!action.headers().empty()) {
      for (const char* option : {"-iquote", "-I"}) host_words_.push_back(fmt::format("{}{}", option, kMemoryFolder));
    }
    add_folders(roots);
    if (action.default_includes) host_words_.push_back("-idirafter" + device_headers_folder());
    for (std::int64_t i = 0; i < std::ssize(action.forced_includes); ++i) {
      const std::string path = fmt::format("{}/{}", kForcedFolder, i);
      std::vector<std::string>& words = i < host_includes_ ? host_words_ : line_.options;
      words.insert(words.end(), {"-include", path});
    }
    for (const auto* words : {&host_words_, &macros_}) {
      for (const std::string& word : *words)
        line_.host_options += "\"" + replace_all(replace_all(word, "\\", "\\\\"), "\"", "\\\"") + "\"\n";
    }
    return std::move(line_);
  }

 private:
  void add_folders(const Roots& roots) {
    std::map<std::string_view, std::vector<std::string>> by_variable;
    for (const Root& root : roots.all()) {
      // gcc would read a word that starts with @ as a file of further options.
      if (!root.real.starts_with('/'))
        throw Error(ErrorKind::input, fmt::format("the folder '{}' is not absolute", abbreviated(root.real)),
                    "write its whole path");
      if (root.role != Root::Role::include) continue;
      const std::string_view spelling = marks_.try_emplace(root.label, "-I").first->second;
      if (spelling.starts_with('-')) {
        host_words_.push_back(std::string(spelling) + root.visible);
      } else {
        by_variable[spelling].push_back(root.visible);
      }
    }
    for (const auto& [variable, folders] : by_variable)
      line_.variables.push_back(fmt::format("{}={}", variable, join(folders, ":")));
  }

  CommandLine line_;
  std::vector<std::string> host_words_;
  std::vector<std::string> macros_;
  std::map<std::string, std::string_view> marks_;  // By the folders' labels.
  std::int64_t host_includes_ = 0;
};

}  // namespace

CommandLine command_line_for(const Action& action, const Roots& roots) {
  Builder builder;
  for (const std::string& option : action.options) builder.add(option);
  return std::move(builder).finish(action, roots);
}

std::vector<std::string> options_for(Target target, Arch virtual_arch) {
  if (target.output != OutputKind::cubin) target.arch = virtual_arch;
  const std::string code = fmt::format("--generate-code=arch=compute_{},code={}", virtual_arch.name(), target.name());
  // NVRTC too makes LTO IR relocatable, as it is only good for linking. Before CUDA 13, nvcc gives it only on the way
  // to a fat binary.
  if (target.output == OutputKind::lto_ir) return {"--fatbin", "--relocatable-device-code=true", code};
  return {target.output == OutputKind::cubin ? "--cubin" : "--ptx", code};
}

std::string program_name_of(const Action& action) {
  std::string name = utf8_prefix(file_name_of(action.program().name), 128);
  const auto is_special = [](char character) { return !is_safe_in_quotes({&character, 1}); };
  std::ranges::replace_if(name, is_special, '_');
  return name.empty() || contains("-@.", name.substr(0, 1)) ? "_" + name : name;
}

bool is_safe_in_quotes(std::string_view text) { return text.find_first_of(kSpecialInQuotes) == std::string_view::npos; }

}  // namespace gpukern::nvcc
