/* The launch calculator for the spaces of <gpukern/iteration.cuh>. gpukern.h includes this, and its rules hold here.
 * docs/iteration.md is the guide. */
#ifndef GPUKERN_LAUNCH_H
#define GPUKERN_LAUNCH_H

/* NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C. */

#include <gpukern/gpukern.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum gpukern_mapping { GPUKERN_MAPPING_LINEAR3D = 0, GPUKERN_MAPPING_BLOCKWISE4D = 1 } gpukern_mapping;

/* A dimension runs from `start` to `stop`, which is left out, in steps of `step`, which may be negative but not 0. */
typedef struct gpukern_dimension {
  int64_t start;
  int64_t stop;
  int64_t step;
  int dependent; /* Set this if the bounds depend on an outer index, and give those of the longest run. */
} gpukern_dimension;

typedef struct gpukern_launch_limits {
  unsigned threads_per_block; /* Lower it for a kernel that has __launch_bounds__, or needs many registers. */
  unsigned block[3];
  unsigned grid[3];
} gpukern_launch_limits;

/* All zeros, like a NULL in its place, asks for the defaults. */
typedef struct gpukern_launch_options {
  unsigned block[3];                   /* A 0 counts as 1. With all three 0, a block is chosen. */
  int no_range_check;                  /* Set this for a kernel with RangeCheck::off. The launch must then be exact. */
  const gpukern_launch_limits* limits; /* NULL means those of every architecture from 70 to 121. */
} gpukern_launch_options;

typedef struct gpukern_launch {
  unsigned grid[3];
  unsigned block[3];
  int exact; /* Every thread has a point, so the range check may be left out. */
  int empty; /* The space has no point. The launch is one block, and may be skipped. */
} gpukern_launch;

/* Calculates a launch that gives each point to one thread, or returns GPUKERN_ERROR_INPUT if there is none. It needs no
 * GPU. `order` lists the dimensions from the outermost loop to the fastest; NULL means 0, 1, 2 and so on. */
GPUKERN_API gpukern_status gpukern_dense_launch(gpukern_mapping mapping, const gpukern_dimension* dimensions,
                                                const size_t* order, size_t rank, const gpukern_launch_options* options,
                                                gpukern_launch* launch);

/* Does the same for `length` points from a list. */
GPUKERN_API gpukern_status gpukern_sparse_launch(gpukern_mapping mapping, int64_t length,
                                                 const gpukern_launch_options* options, gpukern_launch* launch);

/* Gives a GPU's own limits. `device` is as for gpukern_device_limit. */
GPUKERN_API gpukern_status gpukern_device_launch_limits(int device, gpukern_launch_limits* limits);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-use-using, readability-identifier-naming) */

#endif
