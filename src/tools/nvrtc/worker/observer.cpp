#include "tools/nvrtc/worker/observer.h"

#include <stdio_ext.h>

#include <algorithm>
#include <cerrno>

#include "tools/cuda/log.h"
#include "tools/nvrtc/clock_trap.h"

namespace gpukern::nvrtc {

Observer::Observer(const FileSystem& files, const Job& job)
    : roots_(job.roots),

      sets_clock_trap_(std::ranges::count(job.command_line, kClockTrapOption) > 0),
      recorder_(files, job.roots) {
  for (const Root& root : roots_.all()) root_labels_.insert(root.label);
  in_memory_.insert(roots_.in_memory().begin(), roots_.in_memory().end());
  // NVRTC asks after these too, though they are its own.
  for (const std::string_view name : {kNvrtcOwnHeader, kNameExpressionsFile}) own_files_[roots_.portable_path(name)];
  // It also asks after the file that it is about to write.
  own_files_[roots_.portable_path(kReferencesFile)].kind = PathKind::file;
}

const char* Observer::time_text() const { return sets_clock_trap_ ? kClockTrapText : nullptr; }

const Recorder::Answer& Observer::look(const char* path) {
  if (sets_clock_trap_ && path == kClockTrapFile) has_sprung_clock_trap_ = true;
  const std::string portable = roots_.portable_path(path);
  if (const auto known = own_files_.find(portable); known != own_files_.end()) return known->second;
  return recorder_.look(path);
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
