#include "gpu/bench/measurement.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpukern {
namespace {

std::optional<double> billions_per_second(std::uint64_t work, const std::optional<Timing>& timing) {
  if (work == 0 || !timing || timing->median_us <= 0) return std::nullopt;
  return static_cast<double>(work) / timing->median_us / 1e3;
}

std::optional<double> share(std::optional<double> billions, double peak) {
  return billions && peak > 0 ? std::optional(*billions * 1e9 / peak) : std::nullopt;
}

}  // namespace

std::string Measurement::series() const { return variant_label(op, params) + (type.empty() ? "" : " " + type); }

std::string Measurement::label() const { return fmt::format("{} at size {}", series(), format_count(size)); }

std::optional<double> Measurement::gigabytes_per_second() const { return billions_per_second(bytes, timing); }
std::optional<double> Measurement::gigaflops_per_second() const { return billions_per_second(flops, timing); }

std::optional<double> Measurement::share_of_peak(const Device& device) const {
  const auto of_arithmetic = share(gigaflops_per_second(), peak_flops_per_second(device));
  // Only tensor cores get past that peak, and theirs is not known.
  return of_arithmetic > 1 ? std::nullopt
                           : std::max(share(gigabytes_per_second(), device.peak_bytes_per_second), of_arithmetic);
}

std::string format_count(std::uint64_t count) {
  std::string suffix;
  for (const char prefix : {'K', 'M', 'G'}) {
    if (count == 0 || count % 1024 != 0) break;
    count /= 1024;
    suffix = prefix;
  }
  return std::to_string(count) + suffix;
}

}  // namespace gpukern
