/* The kernels that every operator lowers to. Kernel NAME takes a `stw_NAME_args`.
 *
 * Strides count elements, and arrays without strides are contiguous. The *compute type* is f32 for
 * f16, bf16 and quantised rows, i64 for integers and bools, and otherwise the type itself. Results
 * must not depend on the number of threads. Any size may be zero.
 */
#ifndef STREWN_CONTRACT_KERNELS_H
#define STREWN_CONTRACT_KERNELS_H

#include "attention_kernel.h"
#include "dense_kernels.h"
#include "hash_grid_kernel.h"
#include "indexing_kernels.h"
#include "map_kernel.h"
#include "optimizer_kernel.h"
#include "order_kernels.h"
#include "packed_kernels.h"
#include "row_kernels.h"
#include "search_kernel.h"

/* The kernels that no composition of others can stand in for. */
#define STW_FOR_EACH_REQUIRED_KERNEL(X) \
  X(copy)                               \
  X(fill)                               \
  X(range)                              \
  X(random)                             \
  X(map)                                \
  X(sum)                                \
  X(scan)                               \
  X(matmul)                             \
  X(normalize)                          \
  X(normalize_gradient)                 \
  X(cross_entropy)                      \
  X(dropout)                            \
  X(extremes)                           \
  X(segment_scan)                       \
  X(hash_grid)                          \
  X(gather)                             \
  X(locate)                             \
  X(scatter)                            \
  X(pool)                               \
  X(label_segments)                     \
  X(row_dots)                           \
  X(renorm)                             \
  X(quantize)                           \
  X(sort)                               \
  X(top_k)                              \
  X(invert)                             \
  X(compact)                            \
  X(searchsorted)                       \
  X(step)                               \
  X(gather_last)                        \
  X(gather_won)                         \
  X(gather_map)

/* New kernels go at the end. */
#define STW_FOR_EACH_KERNEL(X)    \
  STW_FOR_EACH_REQUIRED_KERNEL(X) \
  X(search)                       \
  X(attention)                    \
  X(pack)                         \
  X(packed_matmul)                \
  X(quantize_linear)

typedef int64_t stw_kernel;
#define STW_KERNEL_ENUMERATOR(name) STW_KERNEL_##name,
enum { STW_FOR_EACH_KERNEL(STW_KERNEL_ENUMERATOR) STW_KERNEL_COUNT };
#undef STW_KERNEL_ENUMERATOR

#endif
