#define GPUKERN_WRAPPED <cuda_pipeline.h>
#include "gpukern/stand_in/own_uint64.h"
