/* An archive is a set of named tensors with text metadata, which is what a safetensors file holds.
 * Both are listed in the byte order of their names. Many contexts may read one archive at once.
 *
 *   stw_archive_create(context, &archive);
 *   stw_archive_set_tensor(context, archive, "table", table);
 *   stw_archive_save(context, archive, "model.safetensors");
 */
#ifndef STREWN_ARCHIVE_H
#define STREWN_ARCHIVE_H

#include "base.h"

typedef struct stw_archive stw_archive;

STW_API stw_status stw_archive_create(stw_context* context, stw_archive** out);
STW_API void stw_archive_retain(stw_archive* archive);
STW_API void stw_archive_release(stw_archive* archive);

/* Adds or replaces an entry. The archive shares the tensor's storage. */
STW_API stw_status stw_archive_set_tensor(stw_context* context, stw_archive* archive,
                                          const char* name, const stw_tensor* tensor);
/* A tensor that outlives the archive and requires no gradient, or STW_ERROR_NOT_FOUND. */
STW_API stw_status stw_archive_tensor(stw_context* context, const stw_archive* archive,
                                      const char* name, stw_tensor** out);
STW_API int64_t stw_archive_tensor_count(const stw_archive* archive);
/* Null past the last. Text from an archive is valid until the archive is changed or released. */
STW_API const char* stw_archive_tensor_name(const stw_archive* archive, int64_t index);

/* Adds or replaces an entry. Keys that start with "strewn." are reserved. */
STW_API stw_status stw_archive_set_metadata(stw_context* context, stw_archive* archive,
                                            const char* key, const char* value);
/* Null if there is no such key. */
STW_API const char* stw_archive_metadata(const stw_archive* archive, const char* key);
STW_API int64_t stw_archive_metadata_count(const stw_archive* archive);
STW_API const char* stw_archive_metadata_key(const stw_archive* archive, int64_t index);

/* Writes a safetensors file. The save is atomic: after a failure or a kill, the old file is whole.
 */
STW_API stw_status stw_archive_save(stw_context* context, const stw_archive* archive,
                                    const char* path);
/* The bytes of that file, as a u8 tensor in host memory. */
STW_API stw_status stw_archive_save_bytes(stw_context* context, const stw_archive* archive,
                                          stw_tensor** out);

/* Read a safetensors file, or its bytes, into writable tensors in host memory. */
STW_API stw_status stw_archive_load(stw_context* context, const char* path, stw_archive** out);
STW_API stw_status stw_archive_load_bytes(stw_context* context, const void* bytes, int64_t size,
                                          stw_archive** out);

/* Maps the file instead: opening costs the same at any size, and only the rows used are read. The
 * tensors are read-only; one that the file does not align for its type is copied. If another
 * program truncates a mapped file, the system ends this process at its next read. Saving over it is
 * safe. */
STW_API stw_status stw_archive_map(stw_context* context, const char* path, stw_archive** out);

#endif
