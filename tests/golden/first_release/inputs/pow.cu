#include <cmath>
extern "C" __global__ void k(int* out) { *out = 1000 + sizeof(std::pow(1.f, 2)); }
