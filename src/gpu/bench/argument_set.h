// Keeps a kernel's arguments on the device, and checks what a run has done to them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gpu/bench/host_array.h"
#include "gpu/driver/memory.h"
#include "gpu/driver/module.h"

namespace gpukern {

// Tells whether a buffer holds what it did before, at the speed of the device's memory and with no copy of it.
class DeviceChecksum {
 public:
  explicit DeviceChecksum(StreamHandle stream);

  // Waits for the stream, and returns the checksum. It sums whole 8-byte words, so it reads up to 7 bytes past the end.
  std::uint64_t of(DeviceAddress address, std::uint64_t bytes) const;

 private:
  StreamHandle stream_;
  Module module_;
  Function add_words_;
  DeviceMemory total_{sizeof(std::uint64_t)};
};

// A launch's arguments on the device, and what is expected of them. One set serves variant after variant: checksums
// tell what a run has changed, so that little crosses to or from the host. Each buffer lies between two guards, which
// show a write just outside it.
class ArgumentSet {
 public:
  // `checksum` must outlive this.
  ArgumentSet(std::vector<Argument> arguments, StreamHandle stream, const DeviceChecksum& checksum);

  // Takes the values that are passed by value from `arguments`, which must have the same buffers as this set.
  void take_scalars(const std::vector<Argument>& arguments);

  // Returns the address of each argument, as a launch takes them. take_scalars() must have been called.
  void** addresses() { return addresses_.data(); }

  // Gives every buffer its initial contents.
  void reset();

  // Returns where a guard has changed, such as "past the end of y", or nothing if none has.
  std::optional<std::string> find_stray_write() const;

  // Makes what the reference kernel has just left in the buffers the expected output. Returns whether that differs from
  // what was expected before.
  bool take_reference_outputs();
  bool has_reference_outputs() const { return has_reference_outputs_; }

  struct Mismatch {
    std::string description;
    // It is true if the expected values came from the reference kernel.
    bool is_with_reference;
  };

  // Returns the first output that is not as expected, or nothing if all are right.
  std::optional<Mismatch> find_wrong_output();

  // A kernel that works in place must find the same input at every run: a sort would otherwise be timed on sorted data.
  // So after a first run, note_changes() notes which buffers changed, and enqueue_restore() puts those back.
  void note_changes();
  void enqueue_restore() const;

 private:
  struct Item {
    Argument argument;
    Bytes initial;
    Bytes guard;
    std::optional<DeviceMemory> memory;    // It holds the guard, the buffer and the guard again.
    std::optional<DeviceMemory> original;  // It is a copy of `initial`, or only of its start if it is a constant.
    DeviceAddress address = 0;
    std::uint64_t initial_sum = 0;
    bool is_changed = false;

    Bytes expected;
    std::optional<std::uint64_t> reference_sum;
    std::set<std::uint64_t> right_sums;  // These are the checksums of outputs that are known to be right.
  };

  std::uint64_t sum_of(const Item& item) const { return checksum_.of(item.address, item.initial.size()); }
  void enqueue_restore(const Item& item) const;
  Bytes read(const Item& item, std::size_t offset, std::size_t bytes) const;

  StreamHandle stream_;
  const DeviceChecksum& checksum_;
  std::deque<Item> items_;
  std::vector<void*> addresses_;
  bool has_reference_outputs_ = false;
};

}  // namespace gpukern
