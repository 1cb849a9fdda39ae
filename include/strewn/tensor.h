/* A tensor is an element type, a shape and strides over shared storage. Shapes are row-major, and
 * strides count elements and may be zero or negative. A shape of no axes holds one element.
 *
 *   const float values[] = {1, 2, 3, 4, 5, 6};
 *   const int64_t shape[] = {3, 2};
 *   stw_tensor_create(context, STW_F32, shape, 2, values, &table);
 */
#ifndef STREWN_TENSOR_H
#define STREWN_TENSOR_H

#include "base.h"

/* A tensor on the context's device, holding a copy of the packed host array `values`. */
STW_API stw_status stw_tensor_create(stw_context* context, stw_dtype dtype, const int64_t* shape,
                                     int64_t ndim, const void* values, stw_tensor** out);

typedef struct stw_borrow_options {
  int64_t struct_size;
  stw_bool read_only; /* refuse in-place calls; default false */
} stw_borrow_options;
STW_API void stw_borrow_options_init(stw_borrow_options* options, int64_t struct_size);

/* A tensor over the caller's host memory, with no copy. `values` is the element at index zero,
 * aligned for its type, and `strides` is null for a packed array. The memory must outlive the
 * tensor and its views; to be told when they are gone, lend it through DLPack instead.
 *
 * Recording copies the borrowed operands that a gradient needs, so a buffer can be refilled as soon
 * as the call returns. The owner's writes take no lock: make none while a call uses the tensor. */
STW_API stw_status stw_tensor_borrow(stw_context* context, stw_dtype dtype, const int64_t* shape,
                                     int64_t ndim, const int64_t* strides, const void* values,
                                     const stw_borrow_options* options, stw_tensor** out);

STW_API void stw_tensor_retain(stw_tensor* tensor);
STW_API void stw_tensor_release(stw_tensor* tensor);

/* Properties. A null handle gives 0 or null. The arrays live as long as the tensor. In a capture,
 * reading the shape, the strides or the size fixes all of the tensor's extents in the graph. */
STW_API stw_dtype stw_tensor_dtype(const stw_tensor* tensor);
STW_API int64_t stw_tensor_ndim(const stw_tensor* tensor);
STW_API const int64_t* stw_tensor_shape(const stw_tensor* tensor);
STW_API const int64_t* stw_tensor_strides(const stw_tensor* tensor);
STW_API int64_t stw_tensor_size(const stw_tensor* tensor); /* the number of elements */
/* Of one axis, which alone is fixed in a capture. A negative axis counts from the end, and one that
 * does not exist gives 0. */
STW_API int64_t stw_tensor_extent(const stw_tensor* tensor, int64_t axis);
/* The shape for checks and messages, on which no call may depend: a capture fixes nothing. */
STW_API const int64_t* stw_tensor_peek_shape(const stw_tensor* tensor);
STW_API const char* stw_tensor_device(const stw_tensor* tensor);
STW_API stw_bool stw_tensor_is_read_only(const stw_tensor* tensor);
/* For a quantised table, 8 or 4, and the width of its decoded rows. Otherwise both are 0. */
STW_API int64_t stw_tensor_quantized_bits(const stw_tensor* tensor);
STW_API int64_t stw_tensor_quantized_width(const stw_tensor* tensor);

/* The address of the element at index zero, on the tensor's device, for reading only. To write,
 * use an in-place operator, borrowed memory or DLPack. Reads take no lock, so beside a trainer use
 * `stw_tensor_read`. Null if memory runs out.
 *
 * The address lasts as long as the tensor, unless that is copy-on-write: one from an archive, a
 * table that `stw_add_rows` replaced and, on a device, one that an archive holds or that
 * `stw_add_rows` gave. Ask again for those after any step or change in place. */
STW_API const void* stw_tensor_data(const stw_tensor* tensor);

/* Copies the elements, converted to `dtype` as by `stw_cast`, into a packed host array of `count`
 * elements, which must be the tensor's size. Waits for the device. */
STW_API stw_status stw_tensor_read(stw_context* context, const stw_tensor* tensor, stw_dtype dtype,
                                   void* values, int64_t count);

#endif
