#pragma once

#include <string>

#include "store/storage.h"

namespace gpukern {

// CACHE/v1/{entries,blobs,notes}/XX/REST, where XXREST is a name in hexadecimal, and CACHE/v1/lock.
class DiskStorage : public Storage {
 public:
  // Nothing is made until something is written. With an empty folder, it holds nothing and every write fails.
  explicit DiskStorage(const std::string& cache_folder);

  std::optional<std::string> get(Shelf shelf, const Digest& name) const override;
  void put(Shelf shelf, const Digest& name, std::string_view bytes) override;
  std::vector<StoredFile> list(Shelf shelf, std::string_view hex_prefix) const override;
  Lock lock(const Digest& name, Seconds patience) override;

 private:
  std::string shelf_folder(Shelf shelf) const;
  std::string path_of(Shelf shelf, const Digest& name) const;
  void require_folder() const;

  std::string folder_;
};

// The most that one stored file may hold, before or after compression.
constexpr std::uint64_t kMaxStoredBytes = kGibibyte;

}  // namespace gpukern
