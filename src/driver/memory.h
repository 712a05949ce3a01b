#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "driver/handle.h"

namespace gpukern {

// Memory on the device, aligned to at least 256 bytes and not initialised. Offsets count bytes.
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

  // Queue a copy, and return at once. A source on the host must stay unchanged until the stream has passed it.
  void enqueue_write(std::uint64_t offset, std::span<const std::byte> source, StreamHandle stream) const;
  void enqueue_copy_of(const DeviceMemory& source, StreamHandle stream) const;

  // These run after the work that is queued on `stream`, and return when the copy is complete.
  void write(std::uint64_t offset, std::span<const std::byte> source, StreamHandle stream) const;
  void read(std::uint64_t offset, std::span<std::byte> destination, StreamHandle stream) const;

 private:
  DeviceAddress address_ = 0;
  std::uint64_t bytes_;
};

// Zeroed memory for the work that is queued on one stream while this lives. Nothing here waits for the device.
class StreamMemory {
 public:
  StreamMemory(std::uint64_t bytes, StreamHandle stream);
  ~StreamMemory();
  StreamMemory(const StreamMemory&) = delete;
  StreamMemory& operator=(const StreamMemory&) = delete;

  DeviceAddress address() const { return address_; }

 private:
  DeviceAddress address_ = 0;
  StreamHandle stream_;
};

// Page-locked host memory that kernels can read and write while the host does. Not initialised.
class MappedMemory {
 public:
  explicit MappedMemory(std::size_t bytes);

  void* on_host() const { return memory_.get(); }
  DeviceAddress on_device() const;

 private:
  Owned<void> memory_;
};

std::uint64_t free_device_bytes();

}  // namespace gpukern
