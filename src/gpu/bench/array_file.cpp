// npy    = "\x93NUMPY" major minor length header elements
// length = of the header, little-endian: 2 bytes in version 1, and 4 after it
// header = a Python dictionary such as {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }
#include "gpu/bench/array_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/error.h"
#include "base/paths.h"
#include "base/strings.h"

namespace gpukern {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";
constexpr std::size_t kLongestHeader = 1 << 16;

Error bad_file(const std::string& path, const std::string& cause, const std::string& fix) {
  return {ErrorKind::input, fmt::format("{}: {}", path, cause), fix};
}

Error damaged_header(const std::string& path) {
  return bad_file(path, "the .npy header is cut short or damaged", "save the array again with numpy.save");
}

// Returns all that follows `key` and its colon. The header must have no blanks or double quotes.
std::string_view after_key(std::string_view header, std::string_view key) {
  const std::size_t at = header.find(fmt::format("'{}':", key));
  return at == std::string_view::npos ? "" : header.substr(at + key.size() + 3);
}

// Reads a NumPy type such as "f4". NumPy has no bf16 of its own, and saves it as two bytes of no type.
std::optional<ScalarType> type_of_descr(std::string_view descr, std::optional<ScalarType> wanted) {
  if (descr == "V2" && wanted == ScalarType::bf16) return wanted;
  if (descr == "b1") return ScalarType::u8;
  if (descr.size() != 2 || !contains("fiu", descr.substr(0, 1)) || !contains("1248", descr.substr(1))) return {};
  return parse_scalar_type(fmt::format("{}{}", descr[0], 8 * (descr[1] - '0')));
}

}  // namespace

ArrayFile::ArrayFile(std::string path, std::optional<ScalarType> type)
    : path_(std::move(path)), file_(Descriptor::open(path_, O_RDONLY | O_NONBLOCK)) {
  struct stat status{};
  if (!file_ || ::fstat(file_.number(), &status) != 0) throw bad_file(path_, last_system_error(), "check the path");
  if (!S_ISREG(status.st_mode)) throw bad_file(path_, "it is not a regular file", "name a .npy file or a raw one");

  const auto file_bytes = static_cast<std::uint64_t>(status.st_size);
  std::string start(std::min<std::uint64_t>(file_bytes, kNpyMagic.size()), '\0');
  read_bytes(0, std::as_writable_bytes(std::span(start)));
  if (start == kNpyMagic) {
    open_npy(file_bytes, type);
  } else if (const std::string extension = extension_of(path_); extension == ".npy" || extension == ".npz") {
    throw bad_file(path_, "it is not in the .npy format", "save one array with numpy.save");
  } else {
    open_raw(file_bytes, type);
  }
}

void ArrayFile::open_raw(std::uint64_t file_bytes, std::optional<ScalarType> wanted) {
  if (!wanted) throw bad_file(path_, "a raw file does not say what its elements are", "give one type with --type");
  type_ = *wanted;
  length_ = file_bytes / size_of(type_);
  if (file_bytes % size_of(type_) != 0) {
    throw bad_file(path_, fmt::format("its {} are no whole number of {}", counted(file_bytes, "byte"), name_of(type_)),
                   "check the type, and that the file is not cut short");
  }
}

void ArrayFile::open_npy(std::uint64_t file_bytes, std::optional<ScalarType> wanted) {
  std::string start(std::min<std::uint64_t>(file_bytes, kLongestHeader), '\0');
  read_bytes(0, std::as_writable_bytes(std::span(start)));
  if (start.size() < 12) throw damaged_header(path_);
  const std::size_t header_offset = start[6] == 1 ? 10 : 12;
  std::uint64_t header_bytes = 0;
  for (std::size_t at = header_offset; at-- > 8;)
    header_bytes = header_bytes << 8 | static_cast<std::uint8_t>(start[at]);
  data_offset_ = header_offset + header_bytes;
  if (data_offset_ > start.size()) throw damaged_header(path_);
  const std::string header = replace_all(replace_all(start.substr(header_offset, header_bytes), " ", ""), "\"", "'");

  std::string_view descr = after_key(header, "descr");
  std::string_view shape = after_key(header, "shape");
  if (descr.empty() || !consume_prefix(shape, "(")) throw damaged_header(path_);
  descr = consume_prefix(descr, "'") ? split(descr, "'").front() : "records";
  is_big_endian_ = descr.starts_with('>');
  const auto type = type_of_descr(descr.substr(std::min(descr.size(), descr.find_first_not_of("<>|="))), wanted);
  if (!type) {
    throw bad_file(path_, fmt::format("its element type, {}, is not supported", descr),
                   descr.ends_with("V2") ? "if it is bf16, say so with --type" : "convert it with astype");
  }
  if (wanted && wanted != type) {
    throw bad_file(path_, fmt::format("it holds {}, not {}", name_of(*type), name_of(*wanted)),
                   "correct the type, or convert the array with astype");
  }
  type_ = *type;

  length_ = 1;
  int long_axes = 0;
  for (const std::string_view text : split(split(shape, ")").front(), ",L")) {
    if (text.empty()) continue;
    const std::int64_t extent = parse_integer(text).value_or(-1);
    if (extent < 0 || __builtin_mul_overflow(length_, extent, &length_)) throw damaged_header(path_);
    long_axes += extent > 1 ? 1 : 0;
  }
  is_column_major_ = long_axes > 1 && after_key(header, "fortran_order").starts_with("True");
  if (const std::uint64_t held = (file_bytes - data_offset_) / size_of(type_); held < length_) {
    throw bad_file(path_, fmt::format("it is cut short: it holds {} of its {}", held, counted(length_, "element")),
                   "copy or save it again");
  }
}

void ArrayFile::read(std::uint64_t first, std::span<std::byte> elements) const {
  const std::size_t size = size_of(type_);
  read_bytes(data_offset_ + first * size, elements);
  if (!is_big_endian_) return;
  for (std::size_t at = 0; at < elements.size(); at += size) std::ranges::reverse(elements.subspan(at, size));
}

void ArrayFile::read_bytes(std::uint64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t got =
        TEMP_FAILURE_RETRY(::pread(file_.number(), bytes.data(), bytes.size(), static_cast<off_t>(offset)));
    if (got <= 0) throw bad_file(path_, got < 0 ? last_system_error() : "it shrank while it was read", "try again");
    bytes = bytes.subspan(got);
    offset += got;
  }
}

}  // namespace gpukern
