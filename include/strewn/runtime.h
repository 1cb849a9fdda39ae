/* What the whole process shares: threads, memory, instruction sets and backend modules. The context
 * that some of these calls take only receives the error.
 *
 *   stw_set_num_threads(context, 1);
 *   stw_memory_set_limit(context, 64 << 20);
 *   printf("%s, %lld bytes\n", stw_simd_target(), (long long)stw_memory_count(STW_LIVE_BYTES));
 */
#ifndef STREWN_RUNTIME_H
#define STREWN_RUNTIME_H

#include "base.h"

/* One budget for Strewn and its providers, up to 1024. 0 restores the default, which follows the
 * affinity mask and the container's CPU quota. Results do not depend on it. */
STW_API stw_status stw_set_num_threads(stw_context* context, int64_t count);
STW_API int64_t stw_num_threads(void);

/* Counters of host memory. Bytes are whole blocks; borrowed and mapped memory is not counted. Once
 * threads have allocated at the same time, the peak is approximate, unless there is a limit. */
typedef int64_t stw_memory_counter;
enum {
  STW_LIVE_BYTES = 0,        /* in use now */
  STW_PEAK_BYTES = 1,        /* the most in use since the start or stw_memory_reset_peak */
  STW_CACHED_BYTES = 2,      /* released, and kept for reuse */
  STW_LIVE_TENSORS = 3,      /* tensors alive, those held for gradients included */
  STW_SYSTEM_ALLOCATIONS = 4 /* how often the system was asked for a block */
};

/* A counter's value; -1 for an unknown counter. */
STW_API int64_t stw_memory_count(stw_memory_counter counter);
STW_API void stw_memory_reset_peak(void);

/* Caps live and cached bytes together; a call that needs more fails. 0 removes the limit. */
STW_API stw_status stw_memory_set_limit(stw_context* context, int64_t bytes);
STW_API int64_t stw_memory_limit(void);

/* Returns all cached memory to the system, and to each device. */
STW_API void stw_memory_trim(void);

/* The instruction sets that both this build and this CPU have, best first; null past the last. */
STW_API const char* stw_simd_target_name(int64_t index);
/* The one in use, which is the best unless another was set. Null restores the best. Set it only
 * while no operator runs. */
STW_API const char* stw_simd_target(void);
STW_API stw_status stw_set_simd_target(stw_context* context, const char* name);

/* A backend, as backends/contract describes it. Modules beside the library load on first use. */
typedef struct stw_backend stw_backend;

/* The backends that are built in, loaded or beside the library, "cpu" first; null past the last. */
STW_API const char* stw_backend_name(int64_t index);
/* Loads a module from an absolute path. */
STW_API stw_status stw_backend_load(stw_context* context, const char* path);
/* Adds a backend that is linked into the program, for platforms that forbid loading. */
STW_API stw_status stw_backend_register(stw_context* context, const stw_backend* backend);

#endif
