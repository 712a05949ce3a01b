#include "tools/nvcc/worker/file_server.h"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <ranges>
#include <set>

#include "base/codec.h"
#include "base/embedded.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/source_text.h"
#include "base/strings.h"
#include "tools/nvcc/worker/command_line.h"

namespace gpukern::nvcc {
namespace {

constexpr std::string_view kSocketName = "socket";

// A preprocessor joins a folder and a name as text, so one file may be "src/a.h" or "src/./a.h".
std::string without_dots(std::string_view path) {
  std::vector<std::string> parts;
  for (const std::string_view part : split(path, "/")) {
    if (part != "." && (!part.empty() || parts.empty())) parts.emplace_back(part);
  }
  return join(parts, "/");
}

std::string including(const std::string& path) {
  if (path.find_first_of("\"\n") == std::string::npos) return fmt::format("#include \"{}\"\n", path);
  throw Error(ErrorKind::input, fmt::format("nvcc cannot include {}", abbreviated(path)),
              "rename it, so that its path has no quotation mark");
}

// Returns whether the text has an #include whose name comes from a macro.
bool has_computed_include(std::string_view text) {
  return std::ranges::any_of(lines_of(text), [](std::string_view line) {
    if (line = trim(line); !consume_prefix(line, "#")) return false;
    if (line = trim(line); !consume_prefix(line, "include") || line.starts_with("_next")) return false;
    return !trim(line).starts_with('"') && !trim(line).starts_with('<');
  });
}

std::string with_name(const std::string& name, const std::string& text) {
  return fmt::format("#line 1 {}\n{}", as_string_literal(name), text);
}

}  // namespace

FileServer::FileServer(const Job& job, const Workspace& workspace, Twins twins)
    : action_(job.action),
      roots_(job.roots),
      workspace_(workspace),
      twins_(twins),
      listener_(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0)),
      program_(roots_.portable_path(program_name_of(action_))) {
  sockaddr_un address{.sun_family = AF_UNIX};
  workspace.path_of(kSocketName).copy(address.sun_path, sizeof address.sun_path - 1);
  if (::bind(listener_.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      ::listen(listener_.number(), SOMAXCONN) != 0) {
    throw Error(ErrorKind::machine, "cannot serve files to nvcc: " + last_system_error(),
                "name a folder that can hold links and sockets in TMPDIR");
  }
  add_own_files();
  // An in-memory header may be at any path, so then the preprocessor must ask about each.
  if (action_.headers().empty()) allow_missing_log();
}

void FileServer::allow_missing_log() {
  const auto is_linked = [&](const Root& root) {
    if (root.role != Root::Role::include || root.visible == root.real) return true;
    return ::symlink(root.real.c_str(), workspace_.path_of(root.label).c_str()) == 0;
  };
  if (std::ranges::all_of(roots_.all(), is_linked)) workspace_.write(file_name_of(kMissingLog), "");
}

// An in-memory header lies in the source's folder, and the first include folder leads there.
void FileServer::add_own_files() {
  const Root& source = roots_.source();
  own_[source.label] = new_folder();
  own_[std::string(kMemoryFolder)] = new_folder();
  for (const InputFile& header : action_.headers()) {
    const std::string portable = without_dots(roots_.portable_path(header.name));
    add_own_file(portable, with_name(header.name, header.content));
    add_own_file(without_dots(fmt::format("{}/{}", kMemoryFolder, header.name)),
                 including(join_path(source.visible, header.name)));
    texts_by_folder_.emplace(folder_of(portable), header.content);
  }
  auto root = std::ranges::find(roots_.all(), Root::Role::forced, &Root::role);
  for (std::size_t i = 0; i < action_.forced_includes.size(); ++i) {
    const auto& [folder, name] = action_.forced_includes[i];
    add_own_file(fmt::format("{}/{}", kForcedFolder, i),
                 including(join_path(folder.empty() ? "" : (root++)->visible, name)));
  }
}

// clang asks after a file's folder first.
void FileServer::add_own_file(const std::string& portable, const std::string& text) {
  own_[portable] = workspace_.write(std::to_string(names_++), text);
  for (std::string folder = folder_of(portable); folder.size() > 1 && !own_.contains(folder);
       folder = folder_of(folder))
    own_[folder] = new_folder();
}

Workspace::Finished FileServer::run(const std::vector<std::string>& command, std::vector<std::string> variables,
                                    const std::string& program) {
  const std::string& name = action_.program().name;
  add_own_file(program_, name == program_name_of(action_) ? program : with_name(name, program));
  variables.push_back(workspace_.preload_variable());
  variables.push_back(fmt::format("{}={}", kSocketVariable, workspace_.path_of(kSocketName)));
  Workspace::Finished finished =
      workspace_.run(command, std::move(variables), {listener_.number(), [this] { serve_one(); }});

  // The log would only say that a file was not found.
  if (const std::optional<Error>& error = error_ ? error_ : recorder_.refusal()) throw Error(*error);
  if (was_program_read_ || (!finished.has_succeeded && !contains(lower_case(finished.output), "no such file")))
    return finished;
  throw Error(
      ErrorKind::machine,
      "gpukern cannot see which files the host compiler reads, as it is linked statically or drops its environment",
      "name another with -ccbin");
}

Dependencies FileServer::dependencies() {
  const std::string log_path = workspace_.path_of(file_name_of(kMissingLog));
  const std::string log = path_exists(log_path) ? read_input(log_path, "list of missing headers", kMaxHeaderBytes) : "";
  std::set<std::string> missing;
  for (const std::string_view path : split(log, {"\0", 1})) {
    if (path.empty()) continue;
    std::string portable = without_dots(roots_.portable_path(path));
    if (!lies_in_missing_folder(portable)) missing.insert(std::move(portable));
  }
  if (const auto& refusal = recorder_.refusal()) throw Error(*refusal);

  // gcc drops an include folder that is the same as another, by whichever name.
  Dependencies all = recorder_.dependencies();
  FileNumbering folders;
  for (Dependency& dependency : all) {
    if (dependency.kind == PathKind::missing) missing.erase(dependency.path);
    if (dependency.kind == PathKind::folder)
      dependency.identity = folders.number_of(recorder_.answers().at(dependency.path).stamp) + 1;
  }
  for (const std::string& path : missing) all.push_back({path, PathKind::missing});
  return all;
}

void FileServer::serve_one() {
  const Descriptor connection(::accept4(listener_.number(), nullptr, nullptr, SOCK_CLOEXEC));
  std::array<char, PATH_MAX + 2> packet{};
  const ssize_t size = TEMP_FAILURE_RETRY(::recv(connection.number(), packet.data(), packet.size(), 0));
  if (size < 2) return;
  Answer given{Verdict::missing};
  try {
    given = answer(static_cast<Asked>(packet[0]), static_cast<Stage>(packet[1]),
                   std::string(packet.begin() + 2, packet.begin() + size));
  } catch (const Error& error) {
    error_ = error;
  }
  const std::string reply = static_cast<char>(given.verdict) + given.path;
  ::send(connection.number(), reply.data(), reply.size(), MSG_NOSIGNAL);
}

FileServer::Answer FileServer::answer(Asked asked, Stage stage, const std::string& path) {
  switch (asked) {
    case Asked::clock:
      uses_clock_ = true;
      return {};
    case Asked::working_folder:
      return {Verdict::replaced, roots_.source().visible};
    case Asked::real_path:
      return real_path_of(stage, path);
    case Asked::content:
    case Asked::status:
      break;
  }
  return answer_about_file(asked, stage, path);
}

// nvcc hashes the program's real path into internal symbols, and first hands it to a shell.
FileServer::Answer FileServer::real_path_of(Stage stage, const std::string& path) const {
  if (path.starts_with(Roots::kHiddenPrefix)) return {Verdict::replaced, path};
  if (path.starts_with('/')) return {};
  const Root& source = roots_.source();
  const bool may_show = stage != Stage::other || is_safe_in_quotes(source.visible);
  return {Verdict::replaced,
          without_dots(join_path(may_show ? source.visible : Roots::hidden_name(source.role, source.label), path))};
}

FileServer::Answer FileServer::answer_about_file(Asked asked, Stage stage, const std::string& path) {
  if (path.empty()) return {};
  const std::string portable = without_dots(roots_.portable_path(path));
  if (portable == program_ && asked == Asked::content) {
    was_program_read_ = was_program_read_ || stage != Stage::other;
    texts_by_folder_.emplace(folder_of(portable), action_.program().content);
    return {Verdict::program, own_.at(portable)};
  }
  if (const auto own = own_.find(portable); own != own_.end()) return {Verdict::replaced, own->second};
  if (path_below(kMemoryFolder, path) || path_below(kForcedFolder, path)) return {Verdict::missing};
  // nvcc has the host's standard headers, so it must not find those that gpukern gives NVRTC.
  if (const auto name = path_below(device_headers_folder(), path);
      name && !name->empty() && !path_below("gpukern", *name))
    return {Verdict::missing};
  if (!is_tracked(asked, stage, path, portable)) return {};
  if (const InputFile* const header = header_hiding(portable))
    return {Verdict::replaced, own_.at(without_dots(fmt::format("{}/{}", kMemoryFolder, header->name)))};
  return from_disk(path, portable);
}

// The other questions are about the programs' own parts, for which the toolchain's identity stands.
bool FileServer::is_tracked(Asked asked, Stage stage, const std::string& path, const std::string& portable) const {
  if (stage == Stage::reading || !path.starts_with('/') || path.starts_with(Roots::kHiddenPrefix)) return true;
  if (stage == Stage::other) return !Roots::is_in_toolkit(portable) && recorder_.answers().contains(portable);
  // A preprocessor never looks again in an include folder that it has not found at its start.
  const bool may_be_searched = !contains(portable, "/") || contains(path + "/", "/include/");
  return asked == Asked::status && may_be_searched && files_.status(path).kind != PathKind::file;
}

// An in-memory header comes before any file, but for #include "NAME" the host compiler first looks beside the includer.
// It asks for the same path as for #include "FOLDER/NAME", so only the texts that it has read can tell which is meant.
const InputFile* FileServer::header_hiding(const std::string& portable) {
  for (const InputFile& header : action_.headers()) {
    if (!portable.ends_with("/" + header.name)) continue;
    const auto [first, last] =
        texts_by_folder_.equal_range(portable.substr(0, portable.size() - header.name.size() - 1));
    const auto names_it_alone = [&](const auto& text) {
      return contains(text.second, "\"" + header.name + "\"") || has_computed_include(text.second);
    };
    if (std::none_of(first, last, names_it_alone)) continue;

    const auto has_longer_name = [&](std::string_view text) {
      return contains(text, "/" + header.name + "\"") || contains(text, "/" + header.name + ">");
    };
    const bool may_be_file = std::ranges::any_of(std::views::values(texts_by_folder_), has_longer_name) ||
                             std::ranges::any_of(action_.options, has_longer_name);
    if (!may_be_file || recorder_.look_at(portable).kind != PathKind::file) return &header;
    throw Error(
        ErrorKind::input,
        fmt::format(
            "with --device-only, gpukern cannot tell whether an #include means the in-memory header {} or the file {}",
            header.name, display_path(roots_.real_path(portable))),
        "give the in-memory header another name");
  }
  return nullptr;
}

// Each of the hundreds of headers below bits/ is first looked for in every folder that has no bits/ at all. One
// dependency on each such folder keeps a hit quick.
bool FileServer::lies_in_missing_folder(const std::string& portable) {
  const std::string folder = folder_of(portable);
  return Roots::is_in_toolkit(portable) && contains(folder, "/") && recorder_.look_at(folder).kind == PathKind::missing;
}

FileServer::Answer FileServer::from_disk(const std::string& path, const std::string& portable) {
  if (lies_in_missing_folder(portable)) return {Verdict::missing};
  const bool is_new = !recorder_.answers().contains(portable);
  const Recorder::Answer& found = recorder_.look_at(portable);
  if (found.kind == PathKind::missing) return {Verdict::missing};
  if (is_new && found.kind == PathKind::file) texts_by_folder_.emplace(folder_of(portable), found.text);

  // Every name of one file or folder leads to one copy. The embedded folders have no inodes to tell them apart.
  const bool is_embedded_folder = found.kind == PathKind::folder && is_embedded_path(path);
  std::string& copy =
      copies_[digest_of_fields(found.stamp.file(), Digest::of(found.text), is_embedded_folder ? portable : "")];
  if (copy.empty() && found.kind == PathKind::file) {
    const int earlier_twins = copies_of_text_[Digest::of(found.text)]++;
    has_twins_ = has_twins_ || earlier_twins > 0;
    copy = workspace_.write(std::to_string(names_++), found.text, twins_ == Twins::apart ? earlier_twins : 0);
  } else if (copy.empty()) {
    copy = new_folder();
  }
  return {Verdict::replaced, copy};
}

std::string FileServer::new_folder() {
  const std::string name = std::to_string(names_++);
  make_folders(workspace_.path_of(name), ErrorKind::machine);
  return join_path(Workspace::kOwnName, name);
}

}  // namespace gpukern::nvcc
