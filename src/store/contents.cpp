#include "store/contents.h"

#include <algorithm>

namespace gpukern {

CacheSize measure_cache(const Cache& cache) {
  CacheSize size;
  for (const Shelf shelf : {Shelf::entries, Shelf::blobs, Shelf::notes, Shelf::pushes}) {
    const std::vector<StoredFile> files = cache.storage().list(shelf, "");
    if (shelf == Shelf::entries) size.entries = files.size();
    for (const StoredFile& file : files) size.bytes += file.bytes;
  }
  return size;
}

std::vector<ListedEntry> list_entries(const Cache& cache, std::string_view hex_prefix) {
  std::vector<ListedEntry> listed;
  for (const StoredFile& file : cache.storage().list(Shelf::entries, hex_prefix)) {
    auto entry = cache.read_entry(file.name);
    if (entry && !entry->candidates.empty()) listed.push_back({file.name, std::move(*entry)});
  }
  std::ranges::sort(listed, {}, [](const ListedEntry& item) {
    return std::tie(item.entry.name, item.entry.params, item.entry.target, item.key);
  });
  return listed;
}

}  // namespace gpukern
