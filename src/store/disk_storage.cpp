#include "store/disk_storage.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <thread>

#include "util/files.h"
#include "util/paths.h"

namespace gpukern {
namespace {

// Each format version has its own folder, so that two releases can share a cache.
constexpr std::string_view kFormatFolder = "v1";

// Every key has one byte of one empty file, so locks leave nothing to clean up. Unlike a process's locks, those of an
// open file also keep threads apart.
bool try_lock(const Descriptor& file, const Digest& name) {
  struct flock range{};
  range.l_type = F_WRLCK;
  range.l_whence = SEEK_SET;
  range.l_start = static_cast<off_t>(name.first_64_bits() >> 2);
  range.l_len = 1;
  return ::fcntl(file.number(), F_OFD_SETLK, &range) == 0;
}

}  // namespace

DiskStorage::DiskStorage(const std::string& cache_folder)
    : folder_(cache_folder.empty() ? "" : join_path(cache_folder, kFormatFolder)) {}

std::optional<std::string> DiskStorage::get(Shelf shelf, const Digest& name) const {
  if (folder_.empty()) return std::nullopt;
  return try_read_file(path_of(shelf, name), kMaxStoredBytes);
}

void DiskStorage::put(Shelf shelf, const Digest& name, std::string_view bytes) {
  require_folder();
  replace_file(path_of(shelf, name), bytes, ErrorKind::machine);
}

std::vector<StoredFile> DiskStorage::list(Shelf shelf, std::string_view hex_prefix) const {
  std::vector<StoredFile> files;
  if (folder_.empty()) return files;
  const std::string pattern = hex_prefix.size() < 2 ? "*/*" : fmt::format("{}/*", hex_prefix.substr(0, 2));
  for (const std::string& path : matching_paths(shelf_folder(shelf), pattern)) {
    const std::string hex = file_name_of(folder_of(path)) + file_name_of(path);
    const auto name = Digest::from_hex(hex);
    if (!name || !hex.starts_with(hex_prefix)) continue;
    std::error_code gone;
    const std::uint64_t bytes = std::filesystem::file_size(path, gone);
    if (!gone) files.push_back({*name, bytes});
  }
  std::ranges::sort(files, {}, &StoredFile::name);
  return files;
}

Lock DiskStorage::lock(const Digest& name, Seconds patience) {
  require_folder();
  make_folders(folder_, ErrorKind::machine);
  const std::string path = join_path(folder_, "lock");
  Descriptor file = Descriptor::open(path, O_RDWR | O_CREAT | O_NONBLOCK);
  if (!file) throw Error(ErrorKind::machine, fmt::format("cannot write {}: {}", path, last_system_error()));

  Lock held(std::move(file));

  // Polling, because a wait in the kernel could not give up on a holder that has been stopped.
  using namespace std::chrono_literals;
  const auto start = std::chrono::steady_clock::now();
  for (auto pause = 1ms; !try_lock(held.file(), name); pause = std::min(2 * pause, 50ms)) {
    const bool is_held = errno == EAGAIN || errno == EACCES;
    if (!is_held || std::chrono::steady_clock::now() - start > patience) break;
    std::this_thread::sleep_for(pause);
  }
  return held;
}

std::string DiskStorage::shelf_folder(Shelf shelf) const {
  constexpr std::array names{"entries", "blobs", "notes"};
  return join_path(folder_, names.at(static_cast<std::size_t>(shelf)));
}

std::string DiskStorage::path_of(Shelf shelf, const Digest& name) const {
  return join_path(shelf_folder(shelf), name.hex().insert(2, "/"));
}

void DiskStorage::require_folder() const {
  if (folder_.empty()) throw Error(ErrorKind::machine, "there is no cache folder, since HOME is not set");
}

}  // namespace gpukern
