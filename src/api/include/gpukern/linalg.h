/* The built-in matrix product and tensor contraction. gpukern.h includes this, and its rules hold here.
 * docs/linalg.md is the guide. */
#ifndef GPUKERN_LINALG_H
#define GPUKERN_LINALG_H

/* NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C. */

#include <gpukern/gpukern.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A product computes C = A B for one type and one set of layouts, in one context. It may outlive the cache that it came
 * from. */
typedef struct gpukern_product gpukern_product;

/* Creates a product of matrices whose rows are contiguous. The variant is chosen to suit the shape, unless tuning or
 * `kernel` chose it. Similar shapes share a module. This may wait for the device.
 *
 * `type` is F16, BF16, F32 or F64. `kernel` may be NULL. Otherwise it is a request for "matmul" from a bundle, or for
 * builtin:matmul with some parameters set. The code is got as by gpukern_load, and `device` is as there. */
GPUKERN_API gpukern_status gpukern_matmul_create(gpukern_cache* cache, const gpukern_request* kernel, gpukern_type type,
                                                 const gpukern_layout* a, const gpukern_layout* b,
                                                 const gpukern_layout* c, int device, gpukern_product** product);

/* Does the same for any axes and strides, with `einsum` such as "abk,kc->abc" and the kernel "contract". The layouts
 * are compiled in, so each set of them is a module. */
GPUKERN_API gpukern_status gpukern_contraction_create(gpukern_cache* cache, const gpukern_request* kernel,
                                                      gpukern_type type, const char* einsum, const gpukern_layout* a,
                                                      const gpukern_layout* b, const gpukern_layout* c, int device,
                                                      gpukern_product** product);

/* The work that the product queued must have finished. */
GPUKERN_API void gpukern_product_destroy(gpukern_product* product);

/* Queues the product on a stream of its context, and never waits. It overwrites every element of `c`, none of which may
 * also be an element of `a` or `b`. The stream may be capturing a graph, which gets only kernel nodes. Only such a
 * capture may allocate scratch memory, and two instances of that graph must not run at once. */
GPUKERN_API gpukern_status gpukern_product_enqueue(const gpukern_product* product, const void* a, const void* b,
                                                   void* c, struct CUstream_st* stream);

/* Returns the variant that the product runs, with its parameters. This cannot fail. The result belongs to the
 * product. */
GPUKERN_API const gpukern_result* gpukern_product_result(const gpukern_product* product);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-use-using, readability-identifier-naming) */

#endif
