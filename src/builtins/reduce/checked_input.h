// The input on which a reduction is checked and timed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "builtins/reduce/reference.h"
#include "gpu/driver/memory.h"

namespace gpukern {

// A function that fills `elements` with those of an array from the index `first` on. It is called from many threads.
using ElementSource = std::function<void(std::uint64_t first, std::span<std::byte> elements)>;

// Returns a source of pseudo-random elements, which are the same on every machine.
ElementSource random_elements(ScalarType type);

// An array on the device, with the right answers for it. It is made a part at a time, so the host needs little memory
// whatever the length.
class CheckedInput {
 public:
  // The array starts `offset` elements after an aligned address.
  CheckedInput(ScalarType type, std::uint64_t length, std::uint64_t offset, const ElementSource& source,
               StreamHandle stream);

  DeviceAddress address() const { return address_; }
  std::uint64_t length() const { return length_; }
  const Reference& reference() const { return reference_; }

 private:
  DeviceMemory memory_;
  DeviceAddress address_;
  std::uint64_t length_;
  Reference reference_;
};

}  // namespace gpukern
