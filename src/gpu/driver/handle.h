// Declares the driver's handle types, so that other headers can hold them without including cuda.h.
#pragma once

#include <cstdint>
#include <memory>

struct CUevent_st;
struct CUfunc_st;
struct CUmod_st;
struct CUstream_st;

namespace gpukern {

using DeviceAddress = std::uint64_t;

// This is the same type as CUstream and cudaStream_t, so an application can pass its own stream wherever one is taken.
using StreamHandle = CUstream_st*;

// Owns one of the driver's objects, with the function that destroys it.
template <typename Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

}  // namespace gpukern
