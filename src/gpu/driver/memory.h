// Allocates, fills and copies the memory that kernels use.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "gpu/driver/handle.h"

namespace gpukern {

// Owns memory on the device. The memory is aligned to at least 256 bytes, and is not initialised. Offsets count bytes.
class DeviceMemory {
 public:
  // Throws a machine error that says how much is free if `bytes` is too much.
  explicit DeviceMemory(std::uint64_t bytes);
  ~DeviceMemory();
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;

  DeviceAddress address() const { return address_; }
  std::uint64_t bytes() const { return bytes_; }

  // Queues setting every byte to `value`.
  void fill(std::uint8_t value, StreamHandle stream) const;

  // Queues a copy, and returns at once. The source must stay unchanged until the stream has passed it.
  void enqueue_write(std::uint64_t offset, std::span<const std::byte> source, StreamHandle stream) const;

  // These run after the work that is queued on `stream`, and return when the copy is complete.
  void write(std::uint64_t offset, std::span<const std::byte> source, StreamHandle stream) const;
  void read(std::uint64_t offset, std::span<std::byte> destination, StreamHandle stream) const;

 private:
  DeviceAddress address_ = 0;
  std::uint64_t bytes_;
};

// Queues a copy between two places on the device that do not overlap.
void enqueue_copy(DeviceAddress destination, DeviceAddress source, std::uint64_t bytes, StreamHandle stream);

// Owns page-locked host memory, which kernels can read and write while the host does. It is not initialised.
class MappedMemory {
 public:
  explicit MappedMemory(std::size_t bytes);

  void* on_host() const { return memory_.get(); }
  DeviceAddress on_device() const;

 private:
  Owned<void> memory_;
};

std::uint64_t free_device_bytes();

// Throws an input error if an application's pointer is null or misaligned. A kernel would fault on it, which spoils the
// whole context. The error calls the argument `name`.
void check_address(DeviceAddress address, std::size_t alignment, const char* name);

}  // namespace gpukern
