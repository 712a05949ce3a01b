// Compiled once for each NVRTC, to prove that a worker sees both the files that it reads and those that it misses.
#pragma once

#if __has_include("absent.cuh")
#error absent.cuh must not exist
#endif
