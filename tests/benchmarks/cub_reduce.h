// cub::DeviceReduce, behind functions that need no nvcc.
#pragma once

#include <cstddef>
#include <string>

#include "builtins/reduce/operation.h"
#include "gpu/driver/handle.h"

struct CubCall {
  gpukern::DeviceAddress scratch;
  std::size_t scratch_bytes;
  gpukern::DeviceAddress input;
  int length;
  gpukern::DeviceAddress result;
  gpukern::StreamHandle stream;
};

std::string cub_version();

// Queues a sum, min, max or argmax, and returns the type of its result. As ours do, sums of 16-bit floats add in
// single precision and sums of integers in 64 bits. The result needs 16 bytes.
gpukern::ScalarType enqueue_cub(gpukern::Reduction reduction, CubCall call);

// The sum of floats whose blocks add to the result atomically, in any order. CUB has it from release 3.1.
bool cub_has_atomic_sum();
void enqueue_cub_atomic_sum(CubCall call);
