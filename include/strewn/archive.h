/* An archive is a set of named tensors with text metadata: a safetensors, npz or npy file.
 * Both are listed in the byte order of their names. Many contexts may read or save one archive at
 * once, while none changes it.
 *
 *   stw_archive_create(context, &archive);
 *   stw_archive_set_tensor(context, archive, "table", table);
 *   stw_archive_save(context, archive, "model.safetensors");
 */
#ifndef STREWN_ARCHIVE_H
#define STREWN_ARCHIVE_H

#include "base.h"

typedef struct stw_archive stw_archive;

typedef int64_t stw_archive_format;
enum {
  STW_FORMAT_SAFETENSORS = 1,
  STW_FORMAT_NPY = 2, /* one tensor, which is read under the name "arr_0", and no metadata */
  STW_FORMAT_NPZ = 3  /* neither this nor npy holds bf16 */
};

STW_API stw_status stw_archive_create(stw_context* context, stw_archive** out);
STW_API void stw_archive_retain(stw_archive* archive);
STW_API void stw_archive_release(stw_archive* archive);

/* Adds or replaces an entry, with the values that the tensor has now. A large one is copied only
 * where it later changes; borrowed or exported memory is copied at once.
 *
 * Parameters, optimizers and key maps that one context gives in a row hold one moment: if another
 * context steps in between, the earlier ones are taken again. Give them in that order. */
STW_API stw_status stw_archive_set_tensor(stw_context* context, stw_archive* archive,
                                          const char* name, const stw_tensor* tensor);
/* A tensor that outlives the archive and requires no gradient, or STW_ERROR_NOT_FOUND. Writing to
 * it leaves the archive as it is. */
STW_API stw_status stw_archive_tensor(stw_context* context, const stw_archive* archive,
                                      const char* name, stw_tensor** out);
STW_API int64_t stw_archive_tensor_count(const stw_archive* archive);
/* Null past the last. Text from an archive is valid until the archive is changed or released. */
STW_API const char* stw_archive_tensor_name(const stw_archive* archive, int64_t index);

/* Members of the file that could not be read, such as strings or 8-bit floats. They are not counted
 * or listed as tensors, and asking for one is STW_ERROR_FORMAT. A save in the same format keeps
 * them; one that would lose them fails. Null past the last, and for any other name. */
STW_API const char* stw_archive_unreadable_name(const stw_archive* archive, int64_t index);
STW_API const char* stw_archive_unreadable_cause(const stw_archive* archive, const char* name);

/* The format that the archive was read from, or 0. */
STW_API stw_archive_format stw_archive_source_format(const stw_archive* archive);

/* Adds or replaces an entry. Keys that start with "strewn." are reserved. */
STW_API stw_status stw_archive_set_metadata(stw_context* context, stw_archive* archive,
                                            const char* key, const char* value);
/* Null if there is no such key. */
STW_API const char* stw_archive_metadata(const stw_archive* archive, const char* key);
STW_API int64_t stw_archive_metadata_count(const stw_archive* archive);
STW_API const char* stw_archive_metadata_key(const stw_archive* archive, int64_t index);

/* Writes npy or npz if the path ends in .npy or .npz, in any letter case, and otherwise
 * safetensors. The save is atomic: after a failure or a kill, the old file is whole. It follows
 * links, and keeps the file's owner and permissions. */
STW_API stw_status stw_archive_save(stw_context* context, const stw_archive* archive,
                                    const char* path);
/* The bytes of a file, as a u8 tensor in host memory. */
STW_API stw_status stw_archive_save_bytes(stw_context* context, const stw_archive* archive,
                                          stw_archive_format format, stw_tensor** out);

/* Read a file, or its bytes, into writable tensors in host memory. The contents tell the format.
 * A path may name the index of a sharded checkpoint, such as model.safetensors.index.json. 16-bit
 * integers are read as i32, and u64 as i64. */
STW_API stw_status stw_archive_load(stw_context* context, const char* path, stw_archive** out);
STW_API stw_status stw_archive_load_bytes(stw_context* context, const void* bytes, int64_t size,
                                          stw_archive** out);

/* Maps the file instead: opening costs the same at any size, and only the rows used are read. The
 * tensors are read-only; one that is deflated, big-endian, widened or not aligned is copied. If
 * another program truncates a mapped file, the system ends this process at its next read. Saving
 * over it is safe. */
STW_API stw_status stw_archive_map(stw_context* context, const char* path, stw_archive** out);

#endif
