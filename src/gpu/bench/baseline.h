#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "gpu/bench/measurement.h"

namespace gpukern {

// A time beside an earlier one for the same work.
struct Comparison {
  enum class Verdict { same, faster, slower };

  double old_us = 0;
  double change = 0;  // 0.1 for a time that is 10% longer.
  Verdict verdict = Verdict::same;
};

// The times that an earlier `bench --json` printed.
class Baseline {
 public:
  // Throws an input error.
  explicit Baseline(const std::string& path);

  const std::string& device() const { return device_; }
  const std::string& cache() const { return cache_; }
  std::size_t count() const { return times_.size(); }

  // Nothing unless both timed the same operation, type, parameters and size.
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
