// Loads compiled code onto the GPU, and launches its kernels.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>

#include "base/target.h"
#include "gpu/driver/handle.h"

namespace gpukern {

struct LaunchShape {
  std::array<unsigned, 3> grid{1, 1, 1};
  std::array<unsigned, 3> block{1, 1, 1};
  unsigned shared_bytes = 0;  // This is the dynamic shared memory of each block.
  // These two need sm_90 or later.
  unsigned cluster = 1;       // So many neighbouring blocks along x run together.
  bool starts_early = false;  // The kernel may start before the one ahead of it has ended, and waits for it by itself.

  static LaunchShape linear(unsigned blocks, unsigned threads) { return {{blocks, 1, 1}, {threads, 1, 1}}; }
};

// Returns whether code for this architecture can wait for the kernel ahead of it, and the driver can always let it.
bool can_start_early(Arch arch);

// A kernel of a loaded module. It is valid for as long as the module lives.
class Function {
 public:
  explicit Function(CUfunc_st* handle) : handle_(handle) {}

  // Queues the kernel. Each argument must have the size and layout of its parameter.
  template <typename... Arguments>
  void launch(LaunchShape shape, StreamHandle stream, Arguments... arguments) const {
    std::array<void*, sizeof...(Arguments)> addresses{&arguments...};
    launch_with_addresses(shape, stream, addresses.data());
  }

  void launch_with_addresses(LaunchShape shape, StreamHandle stream, void** arguments) const;

  // Allows launches with this much dynamic shared memory, which is needed before any with more than 48 KiB of shared
  // memory. It never lowers the allowance. Throws an input error past the device's limit.
  void allow_shared_bytes(std::size_t dynamic_bytes) const;

  CUfunc_st* handle() const { return handle_; }

  // Returns how many blocks of this size one multiprocessor holds at once, with no dynamic shared memory.
  int resident_blocks(int threads) const;

  // Returns how many blocks along x the kernel's source asks to have in each cluster, or else 1.
  unsigned cluster_width() const;

 private:
  CUfunc_st* handle_;
};

// Owns an image that is loaded into the current context.
class Module {
 public:
  // `image` is a cubin, PTX or a fat binary.
  explicit Module(const std::string& image);

  Function function(const std::string& symbol) const;
  CUmod_st* handle() const { return handle_.get(); }

  // Keeps the destructor from unloading the module. Call it when the module's context is gone.
  void abandon() {
    handle_.get_deleter() = [](CUmod_st*) {};
  }

  // Copies a __device__ variable to `destination`, which must have its size. It waits for the stream.
  void read_variable(const std::string& symbol, std::span<std::byte> destination, StreamHandle stream) const;

 private:
  Owned<CUmod_st> handle_;
};

}  // namespace gpukern
