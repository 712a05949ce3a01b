#include "engine/recording_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "store/lock.h"
#include "util/codec.h"
#include "util/files.h"
#include "util/paths.h"
#include "util/strings.h"

namespace gpukern {
namespace {

// Stands for a folder from which nothing was read. It is on no disk.
constexpr const char* kUnusedFolder = "/.gpukern/unused";

bool reads_from(const Result& result, const Root& root) {
  return std::ranges::any_of(*result.dependencies, [&](const Dependency& dependency) {
    return dependency.kind != PathKind::missing && path_below(root.label, dependency.path);
  });
}

// So that a program that runs in a fresh folder each time gives the same line each time.
void forget_unused_folders(Call& call, Exposure exposure, const Result& result) {
  if (exposure == Exposure::everything) return;
  if (!reads_from(result, result.roots.source())) call.working_folder = kUnusedFolder;
  const std::string folder = folder_of(call.name);
  if (exposure != Exposure::nothing || result.roots.all().back().real != folder) return;
  if (reads_from(result, result.roots.all().back()) || std::ranges::count(call.paths_in_options(), folder) > 0) return;
  call.name = join_path(kUnusedFolder, file_name_of(call.name));
}

bool starts_as_record(std::string_view text) {
  consume_prefix(text, "\xef\xbb\xbf");
  text = trim(text);
  return kRecordStart.starts_with(text.substr(0, kRecordStart.size()));
}

}  // namespace

std::unique_ptr<RecordingFile> RecordingFile::from_environment(Warnings& warnings) {
  const std::string path = environment_variable(kRecordVariable);
  return path.empty() ? nullptr : std::make_unique<RecordingFile>(absolute_path(path), warnings);
}

void RecordingFile::check() { append(""); }

void RecordingFile::add(const Request& request, const Result& result) {
  if (!result.is_uncacheable) add({request, result.compiler_version, result.compiler}, result);
}

void RecordingFile::add(Call call, Exposure exposure, const Result& result) {
  forget_unused_folders(call, exposure, result);
  add({std::move(call), result.compiler_version, result.compiler}, result);
}

void RecordingFile::add(const Record& record, const Result& result) {
  try {
    append(line_of(record, digest_of_fields(result.key, result.compiler, *result.dependencies)));
  } catch (const Error& error) {
    warnings_.warn("a compile is not recorded: " + error.cause_and_fix());
  }
}

void RecordingFile::append(const std::string& line) {
  const auto [id, content] = marks_of(line);
  const auto is_known = [this, &id = id, &content = content] {
    return marks_.contains(id) || marks_.contains(content);
  };
  const std::lock_guard turn(mutex_);
  if (is_known()) return;

  make_folders(folder_of(path_), ErrorKind::input);
  const Descriptor file = Descriptor::open(path_, O_RDWR | O_CREAT | O_APPEND | O_NONBLOCK);
  struct flock everything{};
  everything.l_type = F_WRLCK;
  if (!file || TEMP_FAILURE_RETRY(::fcntl(file.number(), F_OFD_SETLKW, &everything)) != 0) throw unwritable();
  const Lock lock{Descriptor(::fcntl(file.number(), F_DUPFD_CLOEXEC, 0))};
  catch_up(file);
  if (!is_known() && !file.write_all(line)) throw unwritable();
}

// Reads the lines that have been added since the last time, and leaves the file ending in a whole one.
void RecordingFile::catch_up(const Descriptor& file) {
  struct stat status{};
  if (::fstat(file.number(), &status) != 0) throw unwritable();
  if (!S_ISREG(status.st_mode)) throw Error(ErrorKind::input, path_ + " is not a regular file", "record into another");
  if (status.st_size < known_bytes_) known_bytes_ = 0;
  ::lseek(file.number(), known_bytes_, SEEK_SET);
  const auto text = file.read_all(kMaxRecordingBytes, status.st_size - known_bytes_);
  if (!text) throw unwritable();
  if (text->size() > kMaxRecordingBytes) throw too_large(path_, "recording", kMaxRecordingBytes);
  if (known_bytes_ == 0 && !starts_as_record(*text)) {
    throw Error(ErrorKind::input, path_ + " holds something other than a recording", "record into another file");
  }

  std::string_view whole = *text;
  // An editor may add or drop the last line feed, and a crash may cut a line anywhere.
  const std::size_t last = whole.substr(0, whole.find_last_not_of("\r\n") + 1).rfind('\n') + 1;
  if (!trim(whole.substr(last)).empty() && !is_whole_line(whole.substr(last))) {
    if (::ftruncate(file.number(), known_bytes_ + static_cast<off_t>(last)) != 0) throw unwritable();
    whole = whole.substr(0, last);
  } else if (!whole.empty() && !whole.ends_with('\n') && !file.write_all("\n")) {
    throw unwritable();
  }
  for (const std::string_view line : lines_of(whole)) {
    const auto [id, content] = marks_of(line);
    marks_.insert({id, content});
  }
  known_bytes_ = ::lseek(file.number(), 0, SEEK_END);
}

Error RecordingFile::unwritable() const {
  const std::string reason = last_system_error();
  return {ErrorKind::input, fmt::format("cannot write {}: {}", path_, reason), "record into another file"};
}

}  // namespace gpukern
