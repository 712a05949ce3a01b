#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "backend/result.h"
#include "cache/cache.h"

namespace gpukern {

// Remembers how long each variant took the last time that a batch compiled it, whatever has been edited since, so that
// a batch can start the longest first. It keeps one note for each kernel. It is safe to call from many threads.
class Durations {
 public:
  explicit Durations(Cache& cache) : cache_(cache) {}

  // Returns the time that an earlier batch took for the result's variant and target, or nothing if none is known.
  std::optional<std::uint32_t> last_ms(const Result& result);

  // add() only gathers a time. save() writes those that were gathered to the cache.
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
