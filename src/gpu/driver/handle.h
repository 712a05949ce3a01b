// Ownership of the driver's handles, without cuda.h.
#pragma once

#include <cstdint>
#include <memory>

struct CUevent_st;
struct CUfunc_st;
struct CUmod_st;
struct CUstream_st;

namespace gpukern {

using DeviceAddress = std::uint64_t;

// The same type as CUstream and cudaStream_t, so a caller's own stream serves wherever one is taken.
using StreamHandle = CUstream_st*;

template <typename Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

}  // namespace gpukern
