#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/json.h"
#include "measure/baseline.h"
#include "measure/measurement.h"

namespace gpukern {

// What `bench` found, for people and for scripts.
struct BenchReport {
  Device device;
  std::string cache;  // "cold" or "warm".
  std::vector<Measurement> measurements;
  std::optional<Baseline> baseline;

  std::optional<Comparison> comparison_of(const Measurement& measurement) const {
    return baseline ? baseline->compare(measurement) : std::nullopt;
  }

  std::string text() const;
  Json json() const;
  std::string csv() const;
};

}  // namespace gpukern
