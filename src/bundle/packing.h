// Results into bundles and out of them.
#pragma once

#include <vector>

#include "backend/result.h"
#include "bundle/bundle.h"
#include "bundle/writer.h"

namespace gpukern {

// Adds the result's image, and the PTX too if a cubin has come with it. `tuning_info` may be null.
void pack(BundleWriter& writer, const Result& result, const std::vector<DeclaredType>& types,
          const TuningInfo* tuning_info);

// A hit, without its dependencies or the assembler's options.
Result unpack(const Bundle& bundle, const BundledVariant& variant, const BundledImage& image);

// The same with those, and with the PTX of a cubin: all that a cache or another bundle needs.
Result unpack_whole(const Bundle& bundle, const BundledVariant& variant, const BundledImage& image);

}  // namespace gpukern
