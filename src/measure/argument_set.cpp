#include "measure/argument_set.h"

#include <algorithm>
#include <span>

#include "measure/random_bits.h"

namespace gpukern {
namespace {

constexpr std::size_t kGuardBytes = 4096;

// Of a constant fill, only so much is kept. A whole copy would pass through the L2 cache at each restore, and push out
// what a warm run should find there.
constexpr std::size_t kConstantBytesKept = std::size_t{1} << 18;

// Each buffer's is different, or a kernel that copies too much from one to another would go unseen.
Bytes make_guard(std::uint64_t seed) {
  Bytes guard(kGuardBytes);
  std::uint64_t index = seed * kGuardBytes;
  for (std::byte& byte : guard) byte = static_cast<std::byte>(random_bits(index++));
  return guard;
}

}  // namespace

ArgumentSet::ArgumentSet(const std::vector<Argument>& arguments, StreamHandle stream) : stream_(stream) {
  for (const Argument& argument : arguments) {
    Item& item = items_.emplace_back();
    item.argument = &argument;
    const std::uint64_t length = length_of(argument);
    if (argument.is_buffer) {
      item.address = item.memory.emplace(length * size_of(argument.type) + 2 * kGuardBytes).address() + kGuardBytes;
      item.guard = make_guard(items_.size());
    }
    item.initial = make_array(argument.initial, argument.type, length, items_.size());
    addresses_.push_back(argument.is_buffer ? static_cast<void*>(&item.address) : item.initial.data());
  }
}

void ArgumentSet::upload() const {
  for (const Item& item : items_) {
    if (!item.memory) continue;
    item.memory->write(0, item.guard, stream_);
    item.memory->write(kGuardBytes, item.initial, stream_);
    item.memory->write(kGuardBytes + item.initial.size(), item.guard, stream_);
  }
}

Bytes ArgumentSet::download(std::size_t index) const {
  return read(items_[index], kGuardBytes, items_[index].initial.size());
}

std::optional<std::string> ArgumentSet::find_stray_write() const {
  for (const Item& item : items_) {
    if (!item.memory) continue;
    if (read(item, kGuardBytes + item.initial.size(), kGuardBytes) != item.guard)
      return "past the end of " + item.argument->name;
    if (read(item, 0, kGuardBytes) != item.guard) return "before the start of " + item.argument->name;
  }
  return std::nullopt;
}

void ArgumentSet::keep_originals() {
  for (std::size_t index = 0; index < items_.size(); ++index) {
    Item& item = items_[index];
    if (!item.memory || download(index) == item.initial) continue;
    std::span<const std::byte> kept = item.initial;
    if (item.argument->initial.kind == Contents::Kind::constant)
      kept = kept.first(std::min(kept.size(), kConstantBytesKept));
    item.original.emplace(kept.size()).write(0, kept, stream_);
  }
}

void ArgumentSet::enqueue_restore() const {
  for (const Item& item : items_) {
    if (!item.original) continue;
    enqueue_copy(item.address, item.original->address(), item.original->bytes(), stream_);
    for (std::uint64_t done = item.original->bytes(); done < item.initial.size(); done *= 2)
      enqueue_copy(item.address + done, item.address, std::min(done, item.initial.size() - done), stream_);
  }
}

Bytes ArgumentSet::read(const Item& item, std::size_t offset, std::size_t bytes) const {
  Bytes contents(bytes);
  item.memory->read(offset, contents, stream_);
  return contents;
}

}  // namespace gpukern
