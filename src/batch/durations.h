#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "backend/result.h"
#include "cache/cache.h"

namespace gpukern {

// How long each variant took the last time that a batch compiled it, whatever has been edited since. It is kept in a
// note for each kernel. Safe to call from many threads.
class Durations {
 public:
  explicit Durations(Cache& cache) : cache_(cache) {}

  std::optional<std::uint32_t> last_ms(const Result& result);
  void add(const Result& compiled);
  void save();

 private:
  struct Kernel {
    std::map<std::uint64_t, std::uint32_t> before;
    std::map<std::uint64_t, std::uint32_t> added;
  };

  Kernel& kernel_called(const std::string& name);

  Cache& cache_;
  std::mutex mutex_;
  std::map<std::string, Kernel> kernels_;
};

}  // namespace gpukern
