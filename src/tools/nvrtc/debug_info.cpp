// PTX spells a section out as data, in which a label stands for an address:
//
//   .section .debug_info { .b32 380  .b8 2,0  .b32 .debug_abbrev ... }
//
// The bytes are DWARF. The section .debug_abbrev lists the shapes of entries, and each entry of .debug_info names its
// shape and then has the value of each attribute.
#include "tools/nvrtc/debug_info.h"

#include <fmt/core.h>

#include <utility>

#include "base/error.h"
#include "base/strings.h"

namespace gpukern::nvrtc {
namespace {

Error unreadable() { return {ErrorKind::kernel, "its debug information has an unknown form", ""}; }

std::string bytes_of_section(std::string_view ptx, std::string_view name) {
  const std::size_t start = ptx.find(fmt::format(".section\t{}\n", name));
  if (start == std::string_view::npos) throw unreadable();
  std::string bytes;
  for (const std::string_view line : lines_of(ptx.substr(start, ptx.find('}', start) - start))) {
    std::string_view data = trim(line.substr(0, line.find("//")));
    if (!consume_prefix(data, ".b")) continue;
    const std::size_t blank = data.find_first_of(" \t");
    const auto bits = parse_integer(data.substr(0, blank));
    if (!bits || *bits > 64 || blank == std::string_view::npos) throw unreadable();
    for (const std::string_view word : split(data.substr(blank), ",")) {
      const auto value = static_cast<std::uint64_t>(parse_integer(trim(word)).value_or(0));
      for (int shift = 0; shift < *bits; shift += 8) bytes.push_back(static_cast<char>(value >> shift));
    }
  }
  return bytes;
}

struct Value {
  std::uint64_t number = 0;
  std::string_view text;
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : bytes_(bytes) {}

  std::size_t offset() const { return offset_; }
  bool is_at_end() const { return offset_ == bytes_.size(); }

  std::string_view take(std::size_t size) {
    if (size > bytes_.size() - offset_) throw unreadable();
    offset_ += size;
    return bytes_.substr(offset_ - size, size);
  }

  std::uint64_t fixed(std::size_t size) {
    std::uint64_t number = 0;
    for (std::size_t i = 0; i < size; ++i) number |= std::uint64_t{static_cast<unsigned char>(take(1)[0])} << (8 * i);
    return number;
  }

  std::uint64_t leb128() {
    std::uint64_t number = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const std::uint64_t byte = fixed(1);
      number |= (byte & 0x7f) << shift;
      if (byte < 0x80) return number;
    }
    throw unreadable();
  }

  // These are the forms of DWARF 2 that need no other section.
  Value value(std::uint64_t form) {
    switch (form) {
      case 0x0b:  // data1
      case 0x0c:  // flag
        return {fixed(1)};
      case 0x05:  // data2
        return {fixed(2)};
      case 0x06:  // data4
      case 0x13:  // ref4
        return {fixed(4)};
      case 0x01:  // addr
      case 0x07:  // data8
        return {fixed(8)};
      case 0x0d:  // sdata
      case 0x0f:  // udata
        return {leb128()};
      case 0x0a:  // block1
        return {0, take(fixed(1))};
      case 0x03:  // block2
        return {0, take(fixed(2))};
      case 0x04:  // block4
        return {0, take(fixed(4))};
      case 0x09:  // block
        return {0, take(leb128())};
      case 0x08: {  // string
        const std::string_view text = take(bytes_.find('\0', offset_) - offset_);
        take(1);
        return {0, text};
      }
      default:
        throw unreadable();
    }
  }

 private:
  std::string_view bytes_;
  std::size_t offset_ = 0;
};

struct Shape {
  DebugEntry::Tag tag{};
  bool has_children = false;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> attributes;  // Each has its form beside it.
};

std::map<std::uint64_t, Shape> read_shapes(Reader reader) {
  std::map<std::uint64_t, Shape> shapes;
  while (const std::uint64_t code = reader.leb128()) {
    Shape& shape = shapes[code];
    shape.tag = static_cast<DebugEntry::Tag>(reader.leb128());
    shape.has_children = reader.fixed(1) != 0;
    while (const std::uint64_t attribute = reader.leb128()) shape.attributes.emplace_back(attribute, reader.leb128());
    reader.leb128();
  }
  return shapes;
}

DebugEntry read_entry(Reader& reader, const Shape& shape) {
  constexpr std::uint64_t name = 0x03;
  constexpr std::uint64_t address_class = 0x33;
  constexpr std::uint64_t type = 0x49;
  constexpr std::uint64_t linkage_name = 0x2007;
  constexpr std::uint64_t shared_memory = 8;

  DebugEntry entry{shape.tag};
  for (const auto& [attribute, form] : shape.attributes) {
    const Value value = reader.value(form);
    if (attribute == name) entry.name = value.text;
    if (attribute == linkage_name) entry.symbol = value.text;
    if (attribute == type) entry.type = value.number;
    if (attribute == address_class) entry.is_in_shared_memory = value.number == shared_memory;
  }
  return entry;
}

}  // namespace

DebugInfo read_debug_info(std::string_view ptx) {
  const std::map<std::uint64_t, Shape> shapes = read_shapes(Reader(bytes_of_section(ptx, ".debug_abbrev")));
  const std::string bytes = bytes_of_section(ptx, ".debug_info");
  Reader reader(bytes);
  reader.take(4);  // The unit's length.
  if (reader.fixed(2) != 2) throw unreadable();
  reader.take(5);  // The place of its shapes, and the size of an address.

  DebugInfo entries;
  std::vector<DebugEntry*> parents;
  do {
    const std::size_t offset = reader.offset();
    const std::uint64_t code = reader.leb128();
    if (code == 0 && !parents.empty()) {
      parents.pop_back();
      continue;
    }
    const auto shape = shapes.find(code);
    if (shape == shapes.end()) throw unreadable();
    DebugEntry& entry = entries[offset] = read_entry(reader, shape->second);
    if (!parents.empty()) parents.back()->children.push_back(offset);
    if (shape->second.has_children) parents.push_back(&entry);
  } while (!parents.empty());
  if (!reader.is_at_end()) throw unreadable();
  return entries;
}

}  // namespace gpukern::nvrtc
