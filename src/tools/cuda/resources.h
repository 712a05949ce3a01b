// Works out a kernel's resource figures, which include all that it calls. They come from the cubin wherever that holds
// them, and otherwise from the assembler's report.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "base/outcome.h"
#include "tools/cuda/cubin_file.h"

namespace gpukern {

// Returns the figures of `kernel`. `reported` gives what the assembler's report says of one function's section.
Resources resources_of(const CubinFunction& kernel, const std::function<Resources(const CubinFunction&)>& reported);

// A log, cut where the assembler's lines begin.
struct SplitLog {
  std::string compiler;
  std::string assembler;
  std::vector<std::string_view> report;  // These are the lines of `ptxas -v`. They point into the whole log.
};

// Splits a log into the compiler's part and the assembler's. The assembler's part keeps its warnings and errors, and
// keeps the report only if `keeps_report` is set.
SplitLog split_log(std::string_view log, bool keeps_report);

// Gives each kernel of `cubin` its resource figures, unless `report` is empty. The cubin was assembled from `ptx`.
void add_resources(Output& cubin, std::string_view ptx, const std::vector<std::string_view>& report);

}  // namespace gpukern
