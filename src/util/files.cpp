#include "util/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "util/descriptor.h"
#include "util/embedded.h"
#include "util/paths.h"
#include "util/units.h"

namespace gpukern {
namespace {

mode_t type_of(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 ? status.st_mode & S_IFMT : 0;
}

Error cannot_write(const std::string& path, ErrorKind blame) {
  return {blame, fmt::format("cannot write {}: {}", path, last_system_error()),
          "choose a place that is writable and has room"};
}

void write_and_move(const std::string& path, std::string_view bytes, ErrorKind blame,
                    int (*move)(const char*, const char*)) {
  // Process ids repeat across the containers and machines that share a folder.
  std::uint64_t random = 0;
  if (::getentropy(&random, sizeof random) != 0) throw cannot_write(path, blame);
  const std::string folder = folder_of(path);
  const std::string temporary = join_path(folder, fmt::format(".gpukern-{:016x}.tmp", random));

  constexpr int flags = O_WRONLY | O_CREAT | O_EXCL;
  Descriptor file = Descriptor::open(temporary, flags);
  if (!file && errno == ENOENT && !folder.empty()) {
    make_folders(folder, blame);
    file = Descriptor::open(temporary, flags);
  }
  if (!file) throw cannot_write(path, blame);
  if (file.write_all(bytes) && file.close() && move(temporary.c_str(), path.c_str()) == 0) return;

  const int reason = errno;
  ::unlink(temporary.c_str());
  errno = reason;
  throw cannot_write(path, blame);
}

// As rename, which on ext4 flushes a file that replaces another. That would take a third of a cache hit's time.
int swap_and_remove(const char* from, const char* to) {
  return ::renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_EXCHANGE) == 0 ? ::unlink(from) : ::rename(from, to);
}

}  // namespace

bool is_folder(const std::string& path) { return type_of(path) == S_IFDIR; }

bool is_regular_file(const std::string& path) { return type_of(path) == S_IFREG; }

bool path_exists(const std::string& path) { return type_of(path) != 0; }

void refuse_to_overwrite(const std::string& output, const std::string& input) {
  std::error_code either_is_missing;
  if (!std::filesystem::equivalent(output, input, either_is_missing)) return;
  throw Error(ErrorKind::input, fmt::format("{} is an input, and would be overwritten", output), "name another output");
}

std::optional<std::string> try_read_file(const std::string& path, std::uint64_t limit) {
  const Descriptor file = Descriptor::open(path, O_RDONLY | O_NONBLOCK);
  struct stat status{};
  if (!file || ::fstat(file.number(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  if (static_cast<std::uint64_t>(status.st_size) > limit) return std::nullopt;
  auto bytes = file.read_all(limit, status.st_size);
  return bytes && bytes->size() <= limit ? std::move(bytes) : std::nullopt;
}

Descriptor open_named_input(const std::string& path, std::string_view role, std::uint64_t limit, std::uint64_t& size) {
  Descriptor file = Descriptor::open(path, O_RDONLY | O_NONBLOCK);
  struct stat status{};
  if (!file || ::fstat(file.number(), &status) != 0) {
    throw Error(ErrorKind::input, fmt::format("cannot read the {} {}: {}", role, path, last_system_error()),
                "check the path and its permissions");
  }
  if (!S_ISREG(status.st_mode)) {
    const char* const kind = S_ISDIR(status.st_mode) ? "a folder" : S_ISFIFO(status.st_mode) ? "a FIFO" : "a device";
    throw Error(ErrorKind::input, fmt::format("the {} {} is {}, not a regular file", role, path, kind),
                "name a regular file");
  }
  size = status.st_size;
  if (size > limit) throw too_large(path, role, limit);
  return file;
}

std::string read_input(const std::string& path, std::string_view role, std::uint64_t limit) {
  if (const EmbeddedFile* embedded = find_embedded(path)) return std::string(embedded->content);
  std::uint64_t size = 0;
  const bool piped = path == "-";
  const Descriptor file =
      piped ? Descriptor(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)) : open_named_input(path, role, limit, size);
  const std::string shown = piped ? "standard input" : path;
  auto bytes = file.read_all(limit, size);
  if (!bytes) throw Error(ErrorKind::input, fmt::format("cannot read {}: {}", shown, last_system_error()));
  if (bytes->size() > limit) throw too_large(shown, role, limit);
  return std::move(*bytes);
}

Error too_large(std::string_view what, std::string_view role, std::uint64_t limit) {
  return {ErrorKind::input, fmt::format("{} is larger than {}, the limit for a {}", what, format_bytes(limit), role),
          "split it or make it smaller"};
}

void replace_file(const std::string& path, std::string_view bytes, ErrorKind blame) {
  write_and_move(path, bytes, blame, ::rename);
}

void write_output(const std::string& path, std::string_view bytes) {
  const mode_t type = type_of(path);
  if (type == 0) return replace_file(path, bytes, ErrorKind::input);
  if (type == S_IFREG)
    return write_and_move(resolved_path(path).value_or(path), bytes, ErrorKind::input, swap_and_remove);
  const Descriptor stream = Descriptor::open(path, O_WRONLY);
  if (!stream || !stream.write_all(bytes)) throw cannot_write(path, ErrorKind::input);
}

void make_folders(const std::string& path, ErrorKind blame) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) {
    throw Error(blame, fmt::format("cannot make the folder {}: {}", path, error.message()), "choose a writable place");
  }
}

}  // namespace gpukern
