/* The kernel behind `stw_attention`. A device may lack it, and then gets a composition of others.
 */
#ifndef STREWN_CONTRACT_ATTENTION_KERNEL_H
#define STREWN_CONTRACT_ATTENTION_KERNEL_H

#include "operands.h"

/* For each head, out = softmax(scale * query key^T + mask) value, in f32 or f64. A row of scores
 * that are all minus infinity gives zeros.
 *
 * The heads have the `ndim` sizes of `shape`. A view has a stride for each of those axes, then one
 * for its rows, and the elements of a row are adjacent. */
typedef struct stw_attention_args {
  stw_dtype dtype;
  int64_t ndim;
  const int64_t* shape;
  int64_t queries, keys, width, value_width;
  stw_view query; /* [..., queries, width] */
  stw_view key;   /* [..., keys, width] */
  stw_view value; /* [..., keys, value_width] */
  stw_view mask;  /* [..., queries, keys]; its data may be null */
  double scale;
  stw_bool causal; /* query i sees keys 0 to i */
  void* out;       /* [..., queries, value_width] */
} stw_attention_args;

#endif
