#include "tools/nvcc/worker/survey.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/codec.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/source_text.h"
#include "base/strings.h"
#include "tools/cuda/options/option_words.h"
#include "tools/nvcc/preload/protocol.h"

namespace gpukern::nvcc {
namespace {

constexpr std::string_view kReadLog = "read";

bool is_script(const std::string& path) {
  return Descriptor::open(path, O_RDONLY).read_all(2).value_or("").starts_with("#!");
}

// A script may run or source others, so all that is read under it goes into a log.
std::string output_of(const std::vector<std::string>& command, const Workspace& workspace) {
  std::vector<std::string> variables;
  if (is_script(command.front()))
    variables = {workspace.preload_variable(), fmt::format("{}={}", kReadLogVariable, workspace.path_of(kReadLog))};
  Workspace::Finished finished = workspace.run(command, variables);
  if (finished.has_succeeded) return std::move(finished.output);
  const std::vector<std::string_view> lines = split(trim(finished.output), "\n");
  const auto error = std::ranges::find_if(lines, [](std::string_view line) { return contains(line, "error"); });
  throw Error(ErrorKind::machine,
              fmt::format("{} does not work: {}", command.front(), trim(error != lines.end() ? *error : lines.back())),
              kHowToReinstall);
}

// Returns the rest of the line on which `text` last has `start`.
std::string after(std::string_view text, std::string_view start) {
  const std::size_t place = text.rfind(start);
  if (place == std::string_view::npos) return "";
  text.remove_prefix(place + start.size());
  return std::string(trim(text.substr(0, text.find('\n'))));
}

// Returns the file that a shell would run for `name`.
std::string program_among(std::string_view folders, const std::string& name) {
  for (const std::string_view folder : split(folders, ":")) {
    if (std::string path = join_path(folder, name); path.starts_with('/') && is_regular_file(path)) return path;
  }
  return name;
}

// A dry run prints nvcc's variables as "#$ NAME=VALUE", and then its commands.
void ask_nvcc(const Setup& setup, const Workspace& workspace, Survey& survey) {
  const std::string plan =
      output_of({setup.nvcc, "--dryrun", "--cubin", "--compiler-bindir", setup.host_compiler, "empty.cu"}, workspace);
  const auto variable = [&](std::string_view name) { return after(plan, fmt::format("#$ {}=", name)); };
  const auto version = [&](std::string_view part) {
    return std::string(split(after(plan, fmt::format("-D__CUDACC_VER_{}__=", part)), " ").front());
  };
  survey.release = release_number(version("MAJOR") + "." + version("MINOR"));
  if (survey.release == 0)
    throw Error(ErrorKind::machine, setup.nvcc + " is not nvcc",
                "name nvcc itself, or its toolkit's folder, with --nvcc");

  for (const std::string& word : words_in(variable("INCLUDES") + " " + variable("SYSTEM_INCLUDES"))) {
    if (word != "-isystem") survey.include_folders.push_back(word.substr(word.starts_with("-I") ? 2 : 0));
  }
  const std::string here = variable("_HERE_");
  const std::string front_end = variable("CICC_PATH");
  for (const std::string& path :
       {setup.nvcc, here + "/nvcc", here + "/nvcc.profile",
        front_end.empty() ? program_among(variable("PATH"), "cicc") : front_end + "/cicc",
        program_among(variable("PATH"), "ptxas"), variable("NVVMIR_LIBRARY_DIR") + "/libdevice.10.bc"}) {
    if (std::ranges::count(survey.parts, path, &Part::path) == 0) survey.parts.push_back(Part::at(path));
  }

  const std::string archs = output_of({setup.nvcc, "--list-gpu-arch"}, workspace);
  for (std::string_view line : lines_of(archs)) {
    const auto number = consume_prefix(line, "compute_") ? parse_integer(line) : std::nullopt;
    if (number) survey.archs.push_back(static_cast<int>(*number));
  }
}

// With -v, gcc and clang print the commands that they run and the folders that they search.
void ask_host_compiler(const Setup& setup, const Workspace& workspace, Survey& survey) {
  const std::string report =
      output_of({setup.host_compiler, "-E", "-v", "-dM", "-x", "c++", "/dev/null", "-o", "macros"}, workspace);
  const std::string macros = try_read_file(workspace.path_of("macros"), kMaxSourceBytes).value_or("");
  std::vector<std::string_view> definitions = lines_of(macros);
  std::ranges::sort(definitions);
  survey.host_macros = digest_of_fields(definitions);

  std::vector<std::string> paths{setup.host_compiler};
  bool lists_folders = false;
  for (std::string_view line : lines_of(report)) {
    if (line.starts_with("#include <")) lists_folders = true;
    if (!line.starts_with(' ')) {
      if (consume_prefix(line, "ignoring nonexistent directory "))
        survey.include_folders.push_back(words_in(line).at(0));
      if (consume_prefix(line, "COLLECT_GCC="))
        paths.push_back(program_among(workspace.search_path(), std::string(line)));
      // clang takes the headers of the newest gcc in this folder.
      if (consume_prefix(line, "Selected GCC installation: ")) paths.push_back(folder_of(line));
      if (consume_prefix(line, "Configuration file: ") || consume_prefix(line, "Reading specs from "))
        paths.emplace_back(line);
    } else if (lists_folders) {
      survey.include_folders.emplace_back(trim(line));
    } else if (contains(line, " -E ")) {
      paths.push_back(words_in(line).at(0));
      paths.push_back(folder_of(paths.back()) + "/specs");
    }
  }
  if (!lists_folders) {
    throw Error(ErrorKind::machine, setup.host_compiler + " does not tell its include folders, as gcc and clang do",
                "name one of those with -ccbin");
  }
  for (const std::string& path : paths) survey.parts.push_back(Part::at(path));
}

}  // namespace

Survey take_survey(const Setup& setup, const Workspace& workspace) {
  Survey survey;
  workspace.write(kReadLog, "");
  ask_nvcc(setup, workspace, survey);
  ask_host_compiler(setup, workspace, survey);
  const std::string log = try_read_file(workspace.path_of(kReadLog), kMaxSourceBytes).value_or("");
  for (const std::string_view read : split(log, {"\0", 1})) {
    const std::string path(read);
    // Headers are tracked by each compile, and the files of /sys change without a new stamp.
    const bool is_part =
        path.starts_with('/') && !path.ends_with(".h") && !path.starts_with("/sys/") && !is_folder(path);
    if (is_part && std::ranges::count(survey.parts, path, &Part::path) == 0) survey.parts.push_back(Part::at(path));
  }
  return survey;
}

}  // namespace gpukern::nvcc
