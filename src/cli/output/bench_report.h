// Formats what `bench` found, for people and for scripts.
#pragma once

#include <string>

#include "cli/output/json.h"
#include "ops/bench.h"

namespace gpukern {

std::string bench_text(const ops::BenchReport& report);
Json bench_json(const ops::BenchReport& report);
std::string bench_csv(const ops::BenchReport& report);

}  // namespace gpukern
