// The toolkit's <cuda.h> declares host functions, which NVRTC refuses. This is the part that kernels use.
#pragma once
#include "stdint.h"
#include "stdlib.h"

#define CUDA_VERSION (__CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_MINOR__ * 10)

typedef uint32_t cuuint32_t;
typedef uint64_t cuuint64_t;
typedef unsigned long long CUdeviceptr, CUtexObject, CUsurfObject;
typedef int CUdevice;
typedef struct CUstream_st* CUstream;
typedef struct CUevent_st* CUevent;

#define CU_TENSOR_MAP_NUM_QWORDS 16
typedef struct CUtensorMap_st {
  alignas(CUDA_VERSION >= 13000 ? 128 : 64) cuuint64_t opaque[CU_TENSOR_MAP_NUM_QWORDS];
} CUtensorMap;
