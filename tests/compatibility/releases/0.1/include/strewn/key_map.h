/* A key map gives each of a set of ids, 64-bit integers or strings, a row of a table. The first
 * rows may be reserved, for padding or for unknown keys; the keys take those after them, in the
 * order in which they were added. Any number of contexts may use one map at once, and a lookup sees
 * all of a change or none of it.
 *
 * Keys are given as two tensors, on any device. Integers are `keys`, of type i64, i32 or u32 and of
 * any shape, with null `lengths`; an unsigned 64-bit id is the i64 with the same bits. Strings are
 * `keys`, a u8 vector of their bytes one after another, and `lengths`, which has each one's number
 * of bytes, in one of those integer types and any shape. They are compared byte by byte.
 *
 *   stw_key_map_create(context, STW_KEYS_INTEGER, NULL, &users);
 *   stw_key_map_add(context, users, known_ids, NULL);
 *   stw_key_map_find(context, users, batch_ids, NULL, &rows);
 */
#ifndef STREWN_KEY_MAP_H
#define STREWN_KEY_MAP_H

#include "archive.h"
#include "base.h"

typedef struct stw_key_map stw_key_map;

typedef int64_t stw_key_type;
enum { STW_KEYS_INTEGER = 1, STW_KEYS_STRING = 2 };

typedef struct stw_key_map_options {
  int64_t struct_size;
  int64_t reserved_rows; /* default 1; the first of them, if there is one, is the unknown row */
} stw_key_map_options;
STW_API void stw_key_map_options_init(stw_key_map_options* options, int64_t struct_size);

STW_API stw_status stw_key_map_create(stw_context* context, stw_key_type type,
                                      const stw_key_map_options* options, stw_key_map** out);
/* A map with the same keys and rows, which later changes to either do not reach. */
STW_API stw_status stw_key_map_copy(stw_context* context, const stw_key_map* map,
                                    stw_key_map** out);
STW_API void stw_key_map_retain(stw_key_map* map);
STW_API void stw_key_map_release(stw_key_map* map);

/* Properties. A null handle gives 0. A table for the map has its reserved rows and one for each
 * key, which is its row count. */
STW_API stw_key_type stw_key_map_type(const stw_key_map* map);
STW_API int64_t stw_key_map_reserved_rows(const stw_key_map* map);
STW_API int64_t stw_key_map_row_count(const stw_key_map* map);

/* The row that stands for every key that the map lacks, counted from the context's index base: a
 * reserved row, or that of a key such as "[UNK]". With -1, such a key is an error. */
STW_API stw_status stw_key_map_set_unknown_row(stw_context* context, stw_key_map* map, int64_t row);
/* -1 if there is none, and for a null handle. */
STW_API int64_t stw_key_map_unknown_row(const stw_context* context, const stw_key_map* map);

/* Gives the next rows to the keys that the map lacks, in their order, and once each. To grow tables
 * with it, use `stw_add_rows`. */
STW_API stw_status stw_key_map_add(stw_context* context, stw_key_map* map, const stw_tensor* keys,
                                   const stw_tensor* lengths);

/* Each key's row, from the index base, as i64 on the context's device. The shape is that of `keys`
 * for integers, and of `lengths` for strings. With no unknown row, a key that the map lacks gives
 * STW_ERROR_NOT_FOUND. */
STW_API stw_status stw_key_map_find(stw_context* context, const stw_key_map* map,
                                    const stw_tensor* keys, const stw_tensor* lengths,
                                    stw_tensor** out);
/* Likewise whether the map has each key, as bool. */
STW_API stw_status stw_key_map_contains(stw_context* context, const stw_key_map* map,
                                        const stw_tensor* keys, const stw_tensor* lengths,
                                        stw_tensor** out);

/* The reverse: the keys of `rows`, or of all rows in order if that is null, in host memory and with
 * integers as i64. A reserved row is an index error. For integers, `lengths` is set to null, and
 * may itself be null. */
STW_API stw_status stw_key_map_keys(stw_context* context, const stw_key_map* map,
                                    const stw_tensor* rows, stw_tensor** keys,
                                    stw_tensor** lengths);

/* Puts a copy of the map into `archive`, as tensors whose names start with `prefix`. */
STW_API stw_status stw_key_map_save(stw_context* context, const stw_key_map* map,
                                    stw_archive* archive, const char* prefix);
/* A new map from those tensors. Damage to any of them gives STW_ERROR_FORMAT. */
STW_API stw_status stw_key_map_load(stw_context* context, const stw_archive* archive,
                                    const char* prefix, stw_key_map** out);

#endif
