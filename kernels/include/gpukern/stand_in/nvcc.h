// What nvcc gives every file without being asked. It is read first under --device-only.
#pragma once
#include <algorithm>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

// Host code often refuses a system that it does not know.
#define __linux__ 1
#define __linux 1
#define __unix__ 1

#if __has_include(<cuda_runtime.h>)
#include <cuda_runtime.h>
#endif
