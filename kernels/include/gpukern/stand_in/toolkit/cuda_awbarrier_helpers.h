// If it knows of NVRTC, the toolkit's header declares a uint64_t of its own, which is not the one of <stdint.h>.
#pragma once
#undef __CUDACC_RTC__
#include <./cuda_awbarrier_helpers.h>  // By its usual name, it would be this file again.
#define __CUDACC_RTC__ 1
