// What nvcc gives every file without being asked. It is read first under --device-only.
#pragma once
#include <algorithm>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#if __has_include(<cuda_runtime.h>)
#include <cuda_runtime.h>
#endif
