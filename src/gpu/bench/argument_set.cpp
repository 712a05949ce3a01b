#include "gpu/bench/argument_set.h"

#include <algorithm>
#include <span>
#include <utility>

#include "gpu/bench/host_array.h"

namespace gpukern {
namespace {

// Each word is mixed with its index, as in SplitMix64, and the results are added, which threads can do in any order.
constexpr const char* kAddWords = R"(
.version 7.0
.target sm_70
.address_size 64
.visible .entry add_words(.param .u64 buffer, .param .u64 length, .param .u64 total) {
  .reg .u32 block, blocks, threads, thread;
  .reg .u64 start, count, index, stride, address, bits, high, sum;
  .reg .pred is_done, has_any;
  ld.param.u64 start, [buffer];
  ld.param.u64 count, [length];
  mov.u32 block, %ctaid.x;
  mov.u32 blocks, %nctaid.x;
  mov.u32 threads, %ntid.x;
  mov.u32 thread, %tid.x;
  mad.lo.u32 thread, block, threads, thread;
  cvt.u64.u32 index, thread;
  mul.wide.u32 stride, blocks, threads;
  mov.u64 sum, 0;
next:
  setp.ge.u64 is_done, index, count;
  @is_done bra done;
  mad.lo.u64 address, index, 8, start;
  ld.global.u64 bits, [address];
  mad.lo.u64 bits, index, 0x9e3779b97f4a7c15, bits;
  shr.u64 high, bits, 30;
  xor.b64 bits, bits, high;
  mul.lo.u64 bits, bits, 0xbf58476d1ce4e5b9;
  shr.u64 high, bits, 27;
  xor.b64 bits, bits, high;
  mul.lo.u64 bits, bits, 0x94d049bb133111eb;
  shr.u64 high, bits, 31;
  xor.b64 bits, bits, high;
  add.u64 sum, sum, bits;
  add.u64 index, index, stride;
  bra next;
done:
  ld.param.u64 address, [total];
  setp.ne.u64 has_any, sum, 0;
  @has_any red.global.add.u64 [address], sum;
}
)";

constexpr unsigned kBlocks = 512;
constexpr unsigned kThreads = 256;

constexpr std::size_t kGuardBytes = 4096;

// Of a constant fill, only so much is kept. A whole copy would pass through the L2 cache at each restore, and push out
// what a warm run should find there.
constexpr std::size_t kConstantBytesKept = std::size_t{1} << 18;

// Each buffer has a different guard, or a kernel that copies too much from one to another would go unseen.
Bytes make_guard(std::uint64_t seed) {
  Bytes guard(kGuardBytes);
  std::uint64_t index = seed * kGuardBytes;
  for (std::byte& byte : guard) byte = static_cast<std::byte>(random_bits(index++));
  return guard;
}

bool expects_reference(const Argument& argument) {
  return argument.expected && argument.expected->kind == Contents::Kind::reference;
}

}  // namespace

DeviceChecksum::DeviceChecksum(StreamHandle stream)
    : stream_(stream), module_(kAddWords), add_words_(module_.function("add_words")) {}

std::uint64_t DeviceChecksum::of(DeviceAddress address, std::uint64_t bytes) const {
  const std::uint64_t words = (bytes + 7) / 8;
  total_.fill(0, stream_);
  add_words_.launch(LaunchShape::linear(kBlocks, kThreads), stream_, address, words, total_.address());
  std::uint64_t sum = 0;
  total_.read(0, std::as_writable_bytes(std::span(&sum, 1)), stream_);
  return sum;
}

ArgumentSet::ArgumentSet(std::vector<Argument> arguments, StreamHandle stream, const DeviceChecksum& checksum)
    : stream_(stream), checksum_(checksum) {
  for (Argument& given : arguments) {
    Item& item = items_.emplace_back();
    const Argument& argument = item.argument = std::move(given);
    addresses_.push_back(&item.address);
    if (!argument.is_buffer) continue;

    const std::uint64_t length = length_of(argument);
    item.address = item.memory.emplace(length * size_of(argument.type) + 2 * kGuardBytes).address() + kGuardBytes;
    item.guard = make_guard(items_.size());
    item.initial = make_array(argument.initial, argument.type, length, items_.size());
    item.memory->write(0, item.guard, stream_);
    item.memory->write(kGuardBytes, item.initial, stream_);
    item.memory->write(kGuardBytes + item.initial.size(), item.guard, stream_);
    item.initial_sum = sum_of(item);
    if (argument.expected && !expects_reference(argument))
      item.expected = make_array(*argument.expected, argument.type, length, 0);
  }
}

void ArgumentSet::take_scalars(const std::vector<Argument>& arguments) {
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const Argument& argument = arguments[index];
    if (argument.is_buffer) continue;
    items_[index].initial = make_array(argument.initial, argument.type, length_of(argument), index + 1);
    addresses_[index] = items_[index].initial.data();
  }
}

void ArgumentSet::reset() {
  for (const Item& item : items_) {
    if (!item.memory) continue;
    if (item.original) enqueue_restore(item);
    // A stray write may have reached the original too.
    if (sum_of(item) == item.initial_sum) continue;
    item.memory->write(kGuardBytes, item.initial, stream_);
    if (item.original) item.original->write(0, std::span(item.initial).first(item.original->bytes()), stream_);
  }
}

std::optional<std::string> ArgumentSet::find_stray_write() const {
  for (const Item& item : items_) {
    if (!item.memory) continue;
    if (read(item, kGuardBytes + item.initial.size(), kGuardBytes) != item.guard)
      return "past the end of " + item.argument.name;
    if (read(item, 0, kGuardBytes) != item.guard) return "before the start of " + item.argument.name;
  }
  return std::nullopt;
}

bool ArgumentSet::take_reference_outputs() {
  bool is_new = false;
  for (Item& item : items_) {
    if (!expects_reference(item.argument)) continue;
    const std::uint64_t sum = sum_of(item);
    if (std::exchange(item.reference_sum, sum) == sum) continue;
    item.expected = read(item, kGuardBytes, item.initial.size());
    item.right_sums = {sum};
    is_new = true;
  }
  has_reference_outputs_ = true;
  return is_new;
}

std::optional<ArgumentSet::Mismatch> ArgumentSet::find_wrong_output() {
  for (Item& item : items_) {
    if (!item.argument.expected) continue;
    const std::uint64_t sum = sum_of(item);
    if (item.right_sums.contains(sum)) continue;
    if (auto mismatch = find_mismatch(item.argument, read(item, kGuardBytes, item.initial.size()), item.expected))
      return Mismatch{std::move(*mismatch), expects_reference(item.argument)};
    item.right_sums.insert(sum);
  }
  return std::nullopt;
}

void ArgumentSet::note_changes() {
  for (Item& item : items_) {
    item.is_changed = item.memory && sum_of(item) != item.initial_sum;
    if (!item.is_changed || item.original) continue;
    std::span<const std::byte> kept = item.initial;
    if (item.argument.initial.kind == Contents::Kind::constant)
      kept = kept.first(std::min(kept.size(), kConstantBytesKept));
    item.original.emplace(kept.size()).write(0, kept, stream_);
  }
}

void ArgumentSet::enqueue_restore() const {
  for (const Item& item : items_) {
    if (item.is_changed) enqueue_restore(item);
  }
}

void ArgumentSet::enqueue_restore(const Item& item) const {
  enqueue_copy(item.address, item.original->address(), item.original->bytes(), stream_);
  for (std::uint64_t done = item.original->bytes(); done < item.initial.size(); done *= 2)
    enqueue_copy(item.address + done, item.address, std::min(done, item.initial.size() - done), stream_);
}

Bytes ArgumentSet::read(const Item& item, std::size_t offset, std::size_t bytes) const {
  Bytes contents(bytes);
  item.memory->read(offset, contents, stream_);
  return contents;
}

}  // namespace gpukern
