// If it knows of NVRTC, the toolkit's header declares a uint64_t of its own, which would clash with <stdint.h>'s.
#pragma once

#if defined(GPUKERN_INT64_IS_LONG) && defined(__CUDACC_RTC__)
#undef __CUDACC_RTC__
#include_next <cuda_pipeline_primitives.h>
#define __CUDACC_RTC__ 1
#else
#include_next <cuda_pipeline_primitives.h>
#endif
