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
  std::string op;  // This is the name of a reduction, or of a manifest's kernel.
  std::string type;
  Params params;
  std::uint64_t size = 0;
  bool is_tuned = false;  // The variant is the one that `tune` chose.

  std::uint64_t bytes = 0;  // This and `flops` are the work of one run, or 0 if that is not known.
  std::uint64_t flops = 0;

  std::vector<std::pair<std::string, std::string>> answers;  // Each is a name and a value, which may be empty.
  std::optional<bool> verified;                              // It is not set if there was nothing to check.
  std::optional<Timing> timing;  // It is not set if the kernel failed, or if launches block.
  std::optional<Failure> failure;

  bool launches_blocked() const { return !timing && !failure; }

  // Returns a name without the size, such as "sum f32" or "saxpy[THREADS=256] f32". label() adds the size.
  std::string series() const;
  std::string label() const;

  // These return nothing if the work or the time is not known.
  std::optional<double> gigabytes_per_second() const;
  std::optional<double> gigaflops_per_second() const;

  // Returns the share that was reached of the peak bandwidth or of the peak arithmetic rate, whichever is larger.
  // Returns nothing if neither is known, or if the kernel passed the arithmetic peak, as only tensor cores can.
  std::optional<double> share_of_peak(const Device& device) const;

  static auto fields(auto& self) {
    return std::tie(self.op, self.type, self.params, self.size, self.is_tuned, self.bytes, self.flops, self.answers,
                    self.verified, self.timing, self.failure);
  }
};

// Returns a count as --size reads it, such as "1000", "64K" or "256M".
std::string format_count(std::uint64_t count);

}  // namespace gpukern
