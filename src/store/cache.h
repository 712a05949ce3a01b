#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "store/entry.h"
#include "store/storage.h"
#include "util/codec.h"

namespace gpukern {

// Typed, verified values in a Storage. A file that is damaged in any way reads as absent, and the next write replaces
// it. Writes throw a machine error.
class Cache {
 public:
  // Notes are written on a hit too, so a reader that must leave the storage as it is drops them.
  enum class Notes { kept, dropped };

  Cache(Storage& storage, Notes notes) : storage_(storage), notes_(notes) {}

  std::optional<Entry> read_entry(const Digest& key) const { return decoded<Entry>(unseal(Shelf::entries, key)); }
  void write_entry(const Digest& key, const Entry& entry) { seal(Shelf::entries, key, encode(entry)); }

  template <typename T>
  std::optional<T> read_blob(const Digest& name) const {
    return decoded<T>(decompress(name));
  }

  // Returns the blob's name.
  template <typename T>
  Digest write_blob(const T& value) {
    return compress(encode(value));
  }

  template <typename T>
  std::optional<T> read_note(const Digest& name) const {
    return decoded<T>(unseal(Shelf::notes, name));
  }

  // Nothing depends on a note, so failing to write one is no error.
  template <typename T>
  void write_note(const Digest& name, const T& value) {
    if (notes_ == Notes::kept) try_seal(Shelf::notes, name, encode(value));
  }

  // False if the file is absent or damaged.
  bool is_intact(Shelf shelf, const Digest& name) const;

  Storage& storage() const { return storage_; }

 private:
  template <typename T>
  static std::optional<T> decoded(const std::optional<std::string>& bytes) {
    return bytes ? decode<T>(*bytes) : std::nullopt;
  }

  std::optional<std::string> unseal(Shelf shelf, const Digest& name) const;
  void seal(Shelf shelf, const Digest& name, std::string_view payload);
  bool try_seal(Shelf shelf, const Digest& name, std::string_view payload);
  std::optional<std::string> decompress(const Digest& name) const;
  Digest compress(std::string_view content);

  Storage& storage_;
  Notes notes_;
};

}  // namespace gpukern
