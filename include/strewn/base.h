/* What every other header shares: statuses, element types, handles and the version.
 *
 * Conventions of the whole API:
 *  - A call that can fail takes a context first and returns a status. The context then holds the
 *    message. A failed call changes no tensor and sets its outputs to null.
 *  - Handles are reference-counted. An output is a new reference that the caller releases; an
 *    argument is only lent. Release takes null, on any thread, in any order.
 *  - Every integer but the status is 64 bits wide, so no struct has padding.
 *  - An option struct starts with `struct_size` and grows only at its end. Fill it with its `_init`
 *    function, or pass null for the defaults.
 *  - Text is UTF-8, ended by a zero byte.
 */
#ifndef STREWN_BASE_H
#define STREWN_BASE_H

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__) && !defined(_WIN32)
#define STW_VISIBLE __attribute__((visibility("default")))
#else
#define STW_VISIBLE
#endif

#ifdef __cplusplus
#define STW_API extern "C" STW_VISIBLE
#else
#define STW_API STW_VISIBLE
#endif

#define STW_VERSION_MAJOR 0
#define STW_VERSION_MINOR 2
#define STW_VERSION_PATCH 0

/* The most axes that a tensor can have. */
#define STW_MAX_NDIM 8

typedef struct stw_context stw_context;
typedef struct stw_tensor stw_tensor;

/* Zero is false, and anything else is true. */
typedef int64_t stw_bool;

typedef int32_t stw_status;
enum {
  STW_OK = 0,
  STW_ERROR_ARGUMENT = 1,   /* a null or wrong handle, or a value that the call does not take */
  STW_ERROR_SHAPE = 2,      /* shapes or axes that do not fit together */
  STW_ERROR_DTYPE = 3,      /* an element type that the call does not take */
  STW_ERROR_INDEX = 4,      /* an index or offset out of range or out of order */
  STW_ERROR_MEMORY = 5,     /* out of memory, or over the memory limit */
  STW_ERROR_IO = 6,         /* the system could not read or write a file */
  STW_ERROR_FORMAT = 7,     /* a file that is damaged, or of another kind */
  STW_ERROR_READ_ONLY = 8,  /* a write to read-only storage */
  STW_ERROR_AUTOGRAD = 9,   /* a gradient that cannot be recorded or computed */
  STW_ERROR_BACKEND = 10,   /* a missing or failing backend, or a tensor on another device */
  STW_ERROR_NOT_FOUND = 11, /* no entry of that name */
  STW_ERROR_INTERNAL = 12   /* a fault in Strewn itself */
};

typedef int64_t stw_dtype;
enum {
  STW_F32 = 1,
  STW_F64 = 2,
  STW_F16 = 3,
  STW_BF16 = 4,
  STW_I8 = 5,
  STW_U8 = 6,
  STW_I32 = 7,
  STW_U32 = 8,
  STW_I64 = 9,
  STW_BOOL = 10 /* one byte: zero is false, and anything else is true */
};

/* The version of the loaded library, as "major.minor.patch". */
STW_API const char* stw_version(void);

/* A status in a few words, such as "index error". Never null. */
STW_API const char* stw_status_name(stw_status status);

/* "f32", "i64" and so on; null for a value that is no element type. */
STW_API const char* stw_dtype_name(stw_dtype dtype);

/* Bytes per element; 0 for a value that is no element type. */
STW_API int64_t stw_dtype_size(stw_dtype dtype);

#endif
