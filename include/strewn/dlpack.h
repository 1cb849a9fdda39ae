/* Exchange with other libraries through DLPack, with no copy. Include <dlpack/dlpack.h> for the
 * structs. The versioned form (DLPack 1) can mark memory read-only; the legacy form cannot.
 *
 *   struct DLManagedTensorVersioned* lent;
 *   stw_tensor_to_dlpack(context, tensor, &lent);
 *   other_library_import(lent);  // calls lent->deleter when it is done
 */
#ifndef STREWN_DLPACK_H
#define STREWN_DLPACK_H

#include "base.h"

struct DLManagedTensor;
struct DLManagedTensorVersioned;

/* On success the tensor owns `managed`, and its deleter runs on whichever thread releases the last
 * view. On failure the caller still owns it. Device memory must be ready for `stw_context_stream`,
 * and the last release waits for that stream. Another library's tensor in the legacy form is taken
 * as read-only: to let Strewn write to it, give it in the versioned form. */
STW_API stw_status stw_tensor_from_dlpack(stw_context* context,
                                          struct DLManagedTensorVersioned* managed,
                                          stw_tensor** out);
STW_API stw_status stw_tensor_from_legacy_dlpack(stw_context* context,
                                                 struct DLManagedTensor* managed, stw_tensor** out);

/* The result keeps the storage alive until its deleter is called. From here on the storage counts
 * as borrowed, since the other side may write to it. Both wait for the device. The other side's
 * reads and writes take no lock, so they may meet half of another context's step.
 *
 * The versioned form always shares, and marks a read-only tensor or a broadcast as read-only. The
 * legacy form gives a copy of those, and of a view with a negative stride. So it is the one for a
 * consumer that ignores the mark or cannot step backwards, such as PyTorch. */
STW_API stw_status stw_tensor_to_dlpack(stw_context* context, const stw_tensor* tensor,
                                        struct DLManagedTensorVersioned** out);
STW_API stw_status stw_tensor_to_legacy_dlpack(stw_context* context, const stw_tensor* tensor,
                                               struct DLManagedTensor** out);

/* The same, for a consumer on a device. Its `stream`, a `cudaStream_t`, is made to wait. The host
 * waits too only if ids or gradients have been checked since it last did, so that a bad one still
 * fails the export. With a null `stream` nobody waits: the consumer orders its work after
 * `stw_context_stream` by itself, and may get meaningless values, before a later wait or export
 * reports the fault. On the CPU `stream` is ignored. */
STW_API stw_status stw_tensor_to_dlpack_async(stw_context* context, const stw_tensor* tensor,
                                              void* stream, struct DLManagedTensorVersioned** out);
STW_API stw_status stw_tensor_to_legacy_dlpack_async(stw_context* context, const stw_tensor* tensor,
                                                     void* stream, struct DLManagedTensor** out);

#endif
