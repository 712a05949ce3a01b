#include "builtins/reduce/checked_input.h"

#include <algorithm>
#include <array>
#include <limits>
#include <vector>

#include "base/threads.h"
#include "gpu/bench/host_array.h"

namespace gpukern {
namespace {

constexpr std::size_t kLengthPerTask = std::size_t{1} << 18;
constexpr std::size_t kLengthPerCopy = std::size_t{1} << 24;

// The values follow a bell curve between -1 and 3. A mean of 1 makes lost elements show in a sum, and thin tails make
// the least and the greatest value rare, so that a min or max has to read everything to be right.
double bell_value(std::uint64_t index) {
  const std::uint64_t bits = random_bits(index);
  const auto quarters =
      static_cast<int>((bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 32 & 0xffff) + (bits >> 48));
  return static_cast<double>(quarters - 0xffff) / 0xffff;
}

// A count that would overflow becomes one that no GPU has room for.
std::uint64_t bytes_for(std::uint64_t length, ScalarType type) {
  return std::min(length, std::numeric_limits<std::uint64_t>::max() / size_of(type)) * size_of(type);
}

}  // namespace

ElementSource random_elements(ScalarType type) {
  // Integers are large enough for their sums to overflow 32 bits.
  const double scale = !is_integer(type) ? 1 : size_of(type) == 4 ? 0x1p29 : 0x1p32;
  return [type, scale](std::uint64_t first, std::span<std::byte> elements) {
    std::array<Exact, 1024> room;
    while (!elements.empty()) {
      const std::span values(room.data(), std::min(room.size(), elements.size() / size_of(type)));
      for (Exact& value : values) value = bell_value(first++) * scale;
      store_scalars(type, values, elements.data());
      elements = elements.subspan(values.size() * size_of(type));
    }
  };
}

CheckedInput::CheckedInput(ScalarType type, std::uint64_t length, std::uint64_t offset, const ElementSource& source,
                           StreamHandle stream)
    : memory_(bytes_for(offset + length, type)),
      address_(memory_.address() + offset * size_of(type)),
      length_(length),
      reference_(type) {
  const std::size_t bytes_per_task = kLengthPerTask * size_of(type);
  std::vector<std::byte> part;
  for (std::uint64_t done = 0; done < length; done += kLengthPerCopy) {
    part.resize(std::min<std::uint64_t>(length - done, kLengthPerCopy) * size_of(type));
    std::vector<Reference> of_task((part.size() + bytes_per_task - 1) / bytes_per_task, Reference(type));
    parallel_for(of_task.size(), usable_cores(), [&](std::size_t task) {
      const std::size_t begin = task * bytes_per_task;
      const auto elements = std::span(part).subspan(begin, std::min(bytes_per_task, part.size() - begin));
      source(done + task * kLengthPerTask, elements);
      of_task[task] = Reference(type, elements);
    });
    for (const Reference& reference : of_task) reference_.append(reference);
    memory_.write((offset + done) * size_of(type), part, stream);
  }
}

}  // namespace gpukern
