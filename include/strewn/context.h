/* A context holds all that belongs to one caller: the last error, the recording flag, the random
 * state, the index base, the device with its stream, and its part of the pending gradients. Nothing
 * is thread-local. A context serves one caller at a time, from any thread, and is cheap to make.
 * Contexts may share tensors: a call sees all of another's step or change in place, or none of it.
 *
 *   stw_context* context;
 *   if (stw_context_create(&context) != STW_OK) return 1;
 *   if (stw_take(context, table, ids, 0, NULL, &rows)) puts(stw_error_message(context));
 */
#ifndef STREWN_CONTEXT_H
#define STREWN_CONTEXT_H

#include "base.h"

/* A new context: on the CPU, recording, with index base 0. The process's first has seed 0. Each
 * later one, in a forked child too, has its own, which follows from the order of their making. */
STW_API stw_status stw_context_create(stw_context** out);
STW_API void stw_context_retain(stw_context* context);
STW_API void stw_context_release(stw_context* context);

/* The last failure of a call on this context, as one line; "" if there was none. It is valid until
 * the next failure or the context's release. A null context gets a message that says so. */
STW_API const char* stw_error_message(const stw_context* context);

/* The same failure in fields. The text stays valid as long as the message does. */
STW_API stw_status stw_error_status(const stw_context* context);
/* The function that failed, without its prefix: "take". */
STW_API const char* stw_error_function(const stw_context* context);
/* The argument at fault, "indices", or "" where no single one is. */
STW_API const char* stw_error_argument(const stw_context* context);
/* For STW_ERROR_INDEX: the bad value, its row-major position in the argument (counted from the
 * index base) and the size that it was checked against. Otherwise 0, -1 and 0. */
STW_API int64_t stw_error_value(const stw_context* context);
STW_API int64_t stw_error_position(const stw_context* context);
STW_API int64_t stw_error_limit(const stw_context* context);

/* Whether operators on tensors that require gradients are recorded for the backward pass. */
STW_API stw_status stw_context_set_recording(stw_context* context, stw_bool recording);
STW_API stw_bool stw_context_recording(const stw_context* context);

/* The number of the first row, 0 or 1. It applies to indices, offsets, padding indices and returned
 * positions, but not to axes or slices. Base 1 rejects zero and negative indices, and the position
 * that stands for "none" is base - 1. */
STW_API stw_status stw_context_set_index_base(stw_context* context, int64_t base);
STW_API int64_t stw_context_index_base(const stw_context* context);

/* The random state is one number, which every random operator advances. Any value is a good seed,
 * and setting a value read earlier repeats what followed it, at any thread count. */
STW_API stw_status stw_context_set_seed(stw_context* context, int64_t seed);
STW_API int64_t stw_context_seed(const stw_context* context);

/* Chooses where operators run and new tensors live: "cpu", or a device backend's name with an
 * optional number, "cuda:1". `stream` is the device's own kind of stream, or null for a new one;
 * the caller's must outlive the tensors that are made on it. CUDA's default stream is passed as
 * `cudaStreamLegacy`. Operators refuse tensors from another device, except host indices;
 * `stw_transfer` moves data. */
STW_API stw_status stw_context_set_device(stw_context* context, const char* device, void* stream);
STW_API const char* stw_context_device(const stw_context* context);
/* The stream that the context's work is queued on, a `cudaStream_t` for "cuda"; null on the CPU. */
STW_API void* stw_context_stream(const stw_context* context);

/* True by default. False lets a device add scatter sums and dense gradients of lookups with
 * atomics, in an order that changes from run to run. The CPU has one order either way. */
STW_API stw_status stw_context_set_deterministic(stw_context* context, stw_bool deterministic);
STW_API stw_bool stw_context_deterministic(const stw_context* context);

/* Waits for the context's stream, and reports a bad index or gradient that the device met
 * meanwhile, as reading a tensor also does. From the failed call until then, nothing was changed in
 * place and new tensors hold no meaningful values. The context's pending gradients are dropped. */
STW_API stw_status stw_context_synchronize(stw_context* context);

/* Forces a CPU provider, "cpu", "onednn" or "openblas", for every kernel that it has. Null restores
 * the default rule, which depends on shapes alone. */
STW_API stw_status stw_context_set_provider(stw_context* context, const char* provider);
/* The backend that did the main work of the last operator. */
STW_API const char* stw_context_last_provider(const stw_context* context);

#endif
