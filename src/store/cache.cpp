// file     = checksum payload
// checksum = XXH3-128(number(shelf) name XXH3-128(payload)), so that a file under another's name is damaged too
// payload  = Entry | note | one zstd frame, whose content has the file's name as its XXH3-128
// content  = Artifact | Dependencies
//
// Values are coded as in util/codec.h.
#include "store/cache.h"

#include <zstd.h>

#include "util/files.h"

namespace gpukern {
namespace {

constexpr std::size_t kChecksumBytes = sizeof(Digest::bytes);

std::string checksum(Shelf shelf, const Digest& name, std::string_view payload) {
  return encode(digest_of_fields(shelf, name, Digest::of(payload)));
}

std::optional<std::string> payload_of(Shelf shelf, const Digest& name, std::optional<std::string> file) {
  if (!file || !is_sealed(shelf, name, *file)) return std::nullopt;
  file->erase(0, kChecksumBytes);
  return file;
}

}  // namespace

std::string sealed(Shelf shelf, const Digest& name, std::string_view payload) {
  return checksum(shelf, name, payload).append(payload);
}

bool is_sealed(Shelf shelf, const Digest& name, std::string_view file) {
  return file.size() >= kChecksumBytes && file.starts_with(checksum(shelf, name, file.substr(kChecksumBytes)));
}

bool Cache::merge_entry(const Digest& key, const Entry& addition) {
  return storage_.update(Shelf::entries, key, [&](std::optional<std::string> file) {
    Entry entry = decoded<Entry>(payload_of(Shelf::entries, key, std::move(file))).value_or(Entry{});
    return entry.merge(addition) ? std::optional(sealed(Shelf::entries, key, encode(entry))) : std::nullopt;
  });
}

bool Cache::is_intact(Shelf shelf, const Digest& name) const {
  if (shelf == Shelf::entries) return read_entry(name).has_value();
  return (shelf == Shelf::blobs ? read_content(name) : unseal(shelf, name)).has_value();
}

std::optional<std::string> Cache::unseal(Shelf shelf, const Digest& name) const {
  return payload_of(shelf, name, storage_.get(shelf, name));
}

void Cache::seal(Shelf shelf, const Digest& name, std::string_view payload) {
  storage_.put(shelf, name, sealed(shelf, name, payload));
}

bool Cache::try_seal(Shelf shelf, const Digest& name, std::string_view payload) {
  try {
    seal(shelf, name, payload);
    return true;
  } catch (const Error&) {
    return false;
  }
}

std::optional<std::string> Cache::read_content(const Digest& name) const {
  const auto frame = unseal(Shelf::blobs, name);
  if (!frame) return std::nullopt;
  // zstd's codes for an unknown size and a bad frame are past the limit too.
  const auto size = ZSTD_getFrameContentSize(frame->data(), frame->size());
  if (size > kMaxStoredBytes) return std::nullopt;
  std::string content(size, '\0');
  if (ZSTD_decompress(content.data(), size, frame->data(), frame->size()) != size) return std::nullopt;
  if (Digest::of(content) != name) return std::nullopt;
  return content;
}

void Cache::write_content(std::string_view content) {
  if (content.size() > kMaxStoredBytes) {
    throw Error(ErrorKind::machine, too_large("the result", "cached result", kMaxStoredBytes).cause());
  }
  std::string frame(ZSTD_compressBound(content.size()), '\0');
  const std::size_t size =
      ZSTD_compress(frame.data(), frame.size(), content.data(), content.size(), ZSTD_CLEVEL_DEFAULT);
  if (ZSTD_isError(size) != 0) throw Error(ErrorKind::machine, std::string("zstd failed: ") + ZSTD_getErrorName(size));
  frame.resize(size);
  seal(Shelf::blobs, Digest::of(content), frame);
}

Digest Cache::keep_content(std::string_view content) {
  const Digest name = Digest::of(content);
  if (!read_content(name)) write_content(content);
  return name;
}

}  // namespace gpukern
