// From the command line of `bench` to its measurements. Mistakes in the inputs are found before a GPU is looked for.
#pragma once

#include "cli/bench_options.h"
#include "cli/bench_report.h"
#include "cli/invocation.h"

namespace gpukern {

// These fill in the report's device and measurements.
void bench_reductions(Invocation& invocation, const BenchOptions& options, BenchReport& report);
void bench_kernels(Invocation& invocation, const BenchOptions& options, BenchReport& report);

}  // namespace gpukern
