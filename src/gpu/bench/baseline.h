// Compares measurements with those of an earlier run, for `bench --compare`.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "gpu/bench/measurement.h"

namespace gpukern {

// How a time compares with an earlier one for the same work. A difference within the noise counts as `same`.
struct Comparison {
  enum class Verdict { same, faster, slower };

  double old_us = 0;
  double change = 0;  // This is 0.1 for a time that is 10% longer.
  Verdict verdict = Verdict::same;
};

// The times that an earlier `bench --json` printed.
class Baseline {
 public:
  // Throws an input error if the file cannot be read, or is not such a report.
  explicit Baseline(const std::string& path);

  const std::string& device() const { return device_; }
  // Returns the state of the L2 cache with which the times were taken. It is empty if the report does not say.
  const std::string& cache() const { return cache_; }
  std::size_t count() const { return times_.size(); }

  // Returns nothing unless the measurement has a time, and the baseline has one for the same operation, type,
  // parameters and size.
  std::optional<Comparison> compare(const Measurement& measurement) const;

 private:
  using Key = std::tuple<std::string, std::string, std::map<std::string, std::string>, std::uint64_t>;

  struct Time {
    double median_us;
    double spread_us;
  };

  std::string device_;
  std::string cache_;
  std::map<Key, Time> times_;
};

}  // namespace gpukern
