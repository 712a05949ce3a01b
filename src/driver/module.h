#pragma once

#include <array>
#include <string>

#include "driver/handle.h"

namespace gpukern {

struct LaunchShape {
  unsigned blocks = 1;
  unsigned threads = 1;

  bool operator==(const LaunchShape&) const = default;
};

// A kernel of a loaded module, valid while that lives.
class Function {
 public:
  explicit Function(CUfunc_st* handle) : handle_(handle) {}

  // Queues the kernel. Each argument must have the size and layout of its parameter.
  template <typename... Arguments>
  void launch(LaunchShape shape, StreamHandle stream, Arguments... arguments) const {
    std::array<void*, sizeof...(Arguments)> addresses{&arguments...};
    launch_with_addresses(shape, stream, addresses.data());
  }

  // How many blocks of this size one multiprocessor runs at a time.
  unsigned resident_blocks(unsigned threads) const;

 private:
  void launch_with_addresses(LaunchShape shape, StreamHandle stream, void** arguments) const;

  CUfunc_st* handle_;
};

class Module {
 public:
  // `image` is a cubin or PTX.
  explicit Module(const std::string& image);

  Function function(const std::string& symbol) const;

 private:
  Owned<CUmod_st> handle_;
};

}  // namespace gpukern
