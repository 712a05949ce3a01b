#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/codec.h"
#include "base/outcome.h"
#include "cache/entry.h"
#include "cache/storage.h"

namespace gpukern {

// The file that holds `payload` under this name, and whether a file is such a one.
std::string sealed(Section section, const Digest& name, std::string_view payload);
bool is_sealed(Section section, const Digest& name, std::string_view file);

// Typed, verified values in a Storage. A file that is damaged in any way reads as absent, and the next write replaces
// it. Writes throw a machine error.
class Cache {
 public:
  // Notes are written on a hit too, so a reader that must leave the storage as it is drops them.
  enum class Notes { kept, dropped };

  Cache(Storage& storage, Notes notes) : storage_(storage), notes_(notes) {}

  std::optional<Entry> read_entry(const Digest& key, Section section = Section::entries) const {
    return decoded<Entry>(unseal(section, key));
  }
  void write_entry(const Digest& key, const Entry& entry, Section section = Section::entries) {
    seal(section, key, encode(entry));
  }

  // Merges `addition` into the entry of `key`, and loses nothing that another process merges meanwhile. Returns false,
  // having changed nothing, if the storage cannot promise that.
  bool merge_entry(const Digest& key, const Entry& addition);

  // Makes each output a candidate of its key, and writes only what the cache lacks.
  void store(const StoredForm& form);

  std::optional<Output> read_output(const Digest& name, OutputKind kind) const;

  template <typename T>
  std::optional<T> read_blob(const Digest& name) const {
    return decoded<T>(read_content(name));
  }

  // Returns the blob's name.
  template <typename T>
  Digest write_blob(const T& value) {
    return keep_content(encode(value));
  }

  // These take a blob as the bytes that encode its value. keep_content writes it only if it is absent or damaged.
  std::optional<std::string> read_content(const Digest& name) const;
  void write_content(std::string_view content);
  Digest keep_content(std::string_view content);

  template <typename T>
  std::optional<T> read_note(const Digest& name) const {
    return decoded<T>(unseal(Section::notes, name));
  }

  // Nothing depends on a note, so failing to write one is no error.
  template <typename T>
  void write_note(const Digest& name, const T& value) {
    if (notes_ == Notes::kept) try_seal(Section::notes, name, encode(value));
  }

  // False if the file is absent or damaged.
  bool is_intact(Section section, const Digest& name) const;

  Storage& storage() const { return storage_; }

 private:
  template <typename T>
  static std::optional<T> decoded(const std::optional<std::string>& bytes) {
    return bytes ? decode<T>(*bytes) : std::nullopt;
  }

  std::optional<std::string> unseal(Section section, const Digest& name) const;
  void seal(Section section, const Digest& name, std::string_view payload);
  bool try_seal(Section section, const Digest& name, std::string_view payload);

  Storage& storage_;
  Notes notes_;
};

struct CacheSize {
  std::uint64_t entries = 0;
  std::uint64_t bytes = 0;  // Of every file, notes included.
};

CacheSize measure_cache(const Cache& cache);

struct ListedEntry {
  Digest key;
  Entry entry;
};

// The undamaged entries whose keys start with `hex_prefix`, by name, parameters and target.
std::vector<ListedEntry> list_entries(const Cache& cache, std::string_view hex_prefix);

}  // namespace gpukern
