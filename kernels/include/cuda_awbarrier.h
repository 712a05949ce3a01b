#define GPUKERN_WRAPPED <cuda_awbarrier.h>
#include "gpukern/stand_in/own_uint64.h"
