#include "v.cuh"
#include "memory.h"
extern "C" __global__ void k(int* out) { *out = $W$ + V + M + D; }
