#include "worker/observer.h"

#include <stdio_ext.h>

#include <algorithm>
#include <cerrno>

#include "hostcode/includes.h"
#include "hostcode/provenance.h"

namespace gpukern {

Observer::Observer(const FileSystem& files, const Job& job)
    : roots_(job.roots), relaxes_includes_(job.request.device_only), recorder_(files, job.roots) {
  // NVRTC asks after these although it holds their text. A file of the same name has no say in the output.
  for (const char* name : {job.request.program_name.c_str(), "__nv_nvrtc_builtin_header.h", "__nv_name_map"}) {
    in_memory_.insert(roots_.portable_path(name));
  }
  for (const Header& header : job.request.headers) in_memory_.insert(roots_.portable_path(header.name));
}

void Observer::allow_output(const std::string& path) { rewritten_[roots_.portable_path(path)].kind = PathKind::file; }

// What is recorded is the file as it was read. What is served follows from that, the path and the request.
const Recorder::Answer& Observer::look(const char* path) {
  if (!relaxes_includes_) return recorder_.look(path);
  const auto [entry, is_new] = rewritten_.try_emplace(roots_.portable_path(path));
  auto& [portable, answer] = *entry;
  if (!is_new) return answer;
  if (auto text = hostcode::optional_header(path)) {
    // Numbered down from the top, where no real file's number is.
    return answer = {PathKind::file, static_cast<std::uint32_t>(-1 - rewritten_.size()), std::move(*text)};
  }
  answer = recorder_.look(path);
  if (hostcode::provenance_of(path, roots_.all()) == hostcode::Provenance::user) {
    answer.text = hostcode::relax_includes(answer.text);
  }
  return answer;
}

std::FILE* Observer::open(const char* path) {
  const Recorder::Answer& answer = look(path);
  if (answer.kind != PathKind::file) {
    errno = answer.kind == PathKind::folder ? EISDIR : ENOENT;
    return nullptr;
  }
  in_memory_.erase(roots_.portable_path(path));  // Once opened, it is a header like any other.
  std::FILE* const stream = fmemopen(const_cast<char*>(answer.text.data()), answer.text.size(), "r");
  // NVRTC reads a character at a time, and locking for each would add a twentieth to a compile with CUB.
  if (stream != nullptr) __fsetlocking(stream, FSETLOCKING_BYCALLER);
  return stream;
}

int Observer::status(const char* path, struct stat& status) {
  const std::string portable = roots_.portable_path(path);
  const bool is_root = std::ranges::any_of(
      roots_.all(), [&](const Root& root) { return portable == root.label || portable == root.label + "/."; });
  const Recorder::Answer made_up{is_root ? PathKind::folder : PathKind::missing};
  const Recorder::Answer& answer = is_root || in_memory_.contains(portable) ? made_up : look(path);
  if (answer.kind == PathKind::missing) {
    errno = ENOENT;
    return -1;
  }

  const bool is_file = answer.kind == PathKind::file;
  status = {};
  status.st_mode = is_file ? S_IFREG | 0444 : S_IFDIR | 0555;
  status.st_dev = is_file ? 1 : 2;
  status.st_ino = is_file ? answer.identity + 1 : folder_inode(portable);
  status.st_nlink = 1;
  status.st_size = static_cast<off_t>(answer.text.size());
  return 0;
}

ino_t Observer::folder_inode(const std::string& portable_path) {
  const std::string folder =
      portable_path.ends_with("/.") ? portable_path.substr(0, portable_path.size() - 2) : portable_path;
  return folder_inodes_.try_emplace(folder, folder_inodes_.size() + 1).first->second;
}

}  // namespace gpukern
