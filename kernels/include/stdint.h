// Under nvcc int64_t is long. Under NVRTC a few toolkit headers declare it themselves, as long long, and a type cannot
// be declared both ways: so whoever comes first decides.
#pragma once

#if defined(_CUDA_STD_CSTDINT) || defined(_LIBCUDACXX_CSTDINT) || defined(_CUDA_PIPELINE_HELPERS_H_) || \
    defined(_CUDA_AWBARRIER_HELPERS_H_)
#include <cuda/std/cstdint>
#else
#include "gpukern/stand_in/integers.h"
#endif

namespace std {
#include "gpukern/stand_in/integer_names.h"
}  // namespace std
