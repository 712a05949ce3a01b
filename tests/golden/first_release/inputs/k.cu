#include <tile.h>
#include <vector_types.h>
template <class T> __global__ void fill(T* out) { *out = W * TILE; }
extern "C" __global__ void k(int* out) { *out = W + TILE; }
