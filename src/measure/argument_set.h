#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "driver/memory.h"
#include "measure/host_array.h"

namespace gpukern {

// A launch's arguments on the device. Each buffer lies between two guards, which show a write just outside it.
class ArgumentSet {
 public:
  // `arguments` must outlive this.
  ArgumentSet(const std::vector<Argument>& arguments, StreamHandle stream);

  void** addresses() { return addresses_.data(); }

  // Gives every buffer its initial contents.
  void upload() const;
  Bytes download(std::size_t index) const;

  // "past the end of y", if a guard has changed.
  std::optional<std::string> find_stray_write() const;

  // A kernel that works in place must find the same input at every run: a sort would otherwise be timed on sorted
  // data. So after a first run, this notes which buffers changed, and enqueue_restore() puts those back.
  void keep_originals();
  void enqueue_restore() const;

 private:
  struct Item {
    const Argument* argument = nullptr;
    Bytes initial;
    Bytes guard;
    std::optional<DeviceMemory> memory;    // The guard, the buffer and the guard again.
    std::optional<DeviceMemory> original;  // All of `initial`, or the start of one that only repeats itself.
    DeviceAddress address = 0;
  };

  Bytes read(const Item& item, std::size_t offset, std::size_t bytes) const;

  StreamHandle stream_;
  std::deque<Item> items_;
  std::vector<void*> addresses_;
};

}  // namespace gpukern
