#include "tools/nvrtc/worker/observer.h"

#include <stdio_ext.h>

#include <algorithm>
#include <cerrno>

#include "hostcode/includes.h"
#include "hostcode/provenance.h"
#include "tools/nvrtc/actions.h"
#include "tools/nvrtc/clock_trap.h"
#include "tools/nvrtc/log/log.h"

namespace gpukern::nvrtc {

Observer::Observer(const FileSystem& files, const Job& job)
    : roots_(job.roots),
      relaxes_includes_(is_device_only(job.action)),
      sets_clock_trap_(std::ranges::count(job.command_line, kClockTrapOption) > 0),
      recorder_(files, job.roots) {
  for (const Root& root : roots_.all()) root_labels_.insert(root.label);
  in_memory_.insert(roots_.in_memory().begin(), roots_.in_memory().end());
  // NVRTC asks after these too, though they are its own.
  for (const std::string_view name : {kNvrtcOwnHeader, std::string_view("__nv_name_map")})
    rewritten_[roots_.portable_path(name)];
  allow_output(std::string(kReferencesFile));
}

const char* Observer::time_text() const { return sets_clock_trap_ ? kClockTrapText : nullptr; }

void Observer::allow_output(const std::string& path) { rewritten_[roots_.portable_path(path)].kind = PathKind::file; }

// What is recorded is the file as it was read. What is served follows from that, the path and the action.
const Recorder::Answer& Observer::look(const char* path) {
  if (sets_clock_trap_ && path == kClockTrapFile) has_sprung_clock_trap_ = true;
  const std::string portable = roots_.portable_path(path);
  if (const auto known = rewritten_.find(portable); known != rewritten_.end()) return known->second;
  if (!relaxes_includes_) return recorder_.look(path);
  Recorder::Answer& answer = rewritten_[portable];
  if (auto text = hostcode::optional_header(path)) {
    // The header lies on a device that no real file has.
    return answer = {PathKind::file, {.device = ~std::uint64_t{0}, .inode = rewritten_.size()}, std::move(*text)};
  }
  answer = recorder_.look(path);
  if (hostcode::provenance_of(path, roots_.all()) == hostcode::Provenance::user) {
    answer.text = hostcode::relax_includes(answer.text);
  }
  return answer;
}

std::FILE* Observer::open_to_read(const char* path) {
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

std::FILE* Observer::open_to_write(const char* path) {
  if (path != kReferencesFile) return nullptr;
  const auto write = [](void* references, const char* bytes, std::size_t size) {
    static_cast<References*>(references)->read({bytes, size});
    return static_cast<ssize_t>(size);
  };
  std::FILE* const stream = fopencookie(&references_, "w", {.write = write});
  if (stream != nullptr) __fsetlocking(stream, FSETLOCKING_BYCALLER);
  return stream;
}

int Observer::status(const char* path, struct stat& status) {
  std::string portable = roots_.portable_path(path);
  PathStatus found;
  if (in_memory_.contains(portable)) {
    if (const PathStatus& behind = recorder_.look_behind(portable); behind.kind == PathKind::file) {
      found = {PathKind::file, {.device = behind.stamp.device, .inode = behind.stamp.inode}};
    }
  } else {
    if (portable.ends_with("/.")) portable.resize(portable.size() - 2);
    found.kind = PathKind::folder;
    if (!root_labels_.contains(portable)) {
      const Recorder::Answer& answer = look(path);
      found = {answer.kind, answer.stamp};
      found.stamp.size = static_cast<std::int64_t>(answer.text.size());
    }
  }
  if (found.kind == PathKind::missing) {
    errno = ENOENT;
    return -1;
  }

  const bool is_file = found.kind == PathKind::file;
  status = {};
  status.st_mode = is_file ? S_IFREG | 0444 : S_IFDIR | 0555;
  status.st_dev = is_file ? 1 : 2;
  status.st_ino = is_file ? inodes_.number_of(found.stamp) + 1
                          : folder_inodes_.try_emplace(portable, folder_inodes_.size() + 1).first->second;
  status.st_nlink = 1;
  status.st_size = found.stamp.size;
  return 0;
}

}  // namespace gpukern::nvrtc
