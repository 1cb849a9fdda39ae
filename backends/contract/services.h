/* What the library does for a module that works through the C API, beyond that API. These may
 * change in any release, so such a module checks `stw_version` first. */
#ifndef STREWN_CONTRACT_SERVICES_H
#define STREWN_CONTRACT_SERVICES_H

#include <strewn/optimizer.h>

/* Stores this as the context's error, and returns `status`. `function` must stay valid for good. */
STW_API stw_status stw_module_fail(stw_context* context, stw_status status, const char* function,
                                   const char* argument, const char* cause, int64_t value,
                                   int64_t position, int64_t limit);

/* A parameter's pending gradient. If it is row-sparse, `rows` has the sorted i64 indices, from 0,
 * that it touches on the first axis, and `values` their sums. If it is dense, `rows` is null, and
 * if there is none, both are. */
STW_API stw_status stw_module_merged_grad(stw_context* context, const stw_tensor* parameter,
                                          stw_tensor** rows, stw_tensor** values);

/* A borrowed handle to a parameter of the optimizer; null past the last. */
STW_API stw_tensor* stw_module_parameter(const stw_optimizer* optimizer, int64_t group,
                                         int64_t index);
STW_API double stw_module_clip_norm(const stw_optimizer* optimizer);

/* Fails for bad gradients, and drops them, as `stw_optimizer_step` would. It applies nothing. */
STW_API stw_status stw_module_check_step(stw_context* context, const stw_optimizer* optimizer);

/* As `stw_archive_load`, with only rows part, part + parts and so on of each sharded tensor. */
STW_API stw_status stw_module_load_part(stw_context* context, const char* path, int64_t part,
                                        int64_t parts, stw_archive** out);

/* Whether an entry was loaded as one of `parts` parts, or was given as `shard`. */
STW_API stw_bool stw_module_is_part(const stw_archive* archive, const char* name, int64_t parts,
                                    const stw_tensor* shard);

#endif
