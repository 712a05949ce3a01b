#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "base/action.h"
#include "gpu/driver/device.h"
#include "gpu/timing/samples.h"

namespace gpukern {

// One kernel at one size: what it answered, whether that was right, and how long it took.
struct Measurement {
  std::string op;  // A reduction, or the name of a manifest's kernel.
  std::string type;
  Params params;
  std::uint64_t size = 0;
  bool is_tuned = false;  // The variant is the one that `tune` chose.

  std::uint64_t bytes = 0;  // The work of one run; 0 if it is not known.
  std::uint64_t flops = 0;

  std::vector<std::pair<std::string, std::string>> answers;  // By name. An answer with no value is empty.
  std::optional<bool> verified;                              // Nothing if there was nothing to check it against.
  std::optional<Timing> timing;  // A kernel that fails is not timed, nor is any where launches block.
  std::optional<Failure> failure;

  bool launches_blocked() const { return !timing && !failure; }

  // "sum f32" or "saxpy[THREADS=256] f32".
  std::string series() const;
  std::string label() const;

  std::optional<double> gigabytes_per_second() const;
  std::optional<double> gigaflops_per_second() const;

  // Of the memory's bandwidth or of the arithmetic rate, whichever it comes nearer to.
  std::optional<double> share_of_peak(const Device& device) const;

  static auto fields(auto& self) {
    return std::tie(self.op, self.type, self.params, self.size, self.is_tuned, self.bytes, self.flops, self.answers,
                    self.verified, self.timing, self.failure);
  }
};

// "1000", "64K", "256M": as --size reads it.
std::string format_count(std::uint64_t count);

}  // namespace gpukern
