/* Exchange with other libraries through DLPack, with no copy. Include <dlpack/dlpack.h> for the
 * structs. The versioned form (DLPack 1) can mark memory read-only; the older form cannot.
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
 * and the last release waits for that stream. */
STW_API stw_status stw_tensor_from_dlpack(stw_context* context,
                                          struct DLManagedTensorVersioned* managed,
                                          stw_tensor** out);
STW_API stw_status stw_tensor_from_legacy_dlpack(stw_context* context,
                                                 struct DLManagedTensor* managed, stw_tensor** out);

/* The result keeps the storage alive until its deleter is called. From here on the storage counts
 * as borrowed, since the other side may write to it. The legacy form refuses read-only tensors.
 * Both wait for the device. */
STW_API stw_status stw_tensor_to_dlpack(stw_context* context, const stw_tensor* tensor,
                                        struct DLManagedTensorVersioned** out);
STW_API stw_status stw_tensor_to_legacy_dlpack(stw_context* context, const stw_tensor* tensor,
                                               struct DLManagedTensor** out);

#endif
