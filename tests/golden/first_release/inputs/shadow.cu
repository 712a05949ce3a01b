#include "inc/cfg.h"
#include <tile.h>
extern "C" __global__ void k(int* out) { *out = TILE; }
