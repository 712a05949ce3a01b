#define PASTE(a, b) a##b
extern "C" __global__ void k(int* out) { *out = 1000 * PASTE(__DA, TE__)[9]; }
