#define GPUKERN_WRAPPED <cuda_awbarrier_primitives.h>
#include "gpukern/stand_in/own_uint64.h"
