/* A tokenizer turns texts into the ids that a model was trained on. It is read from a
 * tokenizer.json, and gives the ids of the `tokenizers` package; docs/text.md lists the components
 * that it has. It never changes, so any number of contexts may use one at once.
 *
 * Texts are given as two tensors, here and in embedder.h and fasttext.h. `texts` is a u8 vector of
 * their UTF-8 bytes, one after another. `lengths` is an integer vector of each one's number of
 * bytes, or is null if each text ends with a zero byte. A text that is not UTF-8, or that has more
 * than 256 MiB, gives STW_ERROR_ARGUMENT with its position.
 *
 *   const char two[] = "first text\0second text";
 *   const int64_t size = sizeof two;
 *   stw_tensor_create(context, STW_U8, &size, 1, two, &texts);
 *   stw_tokenizer_load(context, "tokenizer.json", &tokenizer);
 *   stw_tokenizer_encode(context, tokenizer, texts, NULL, NULL, NULL, NULL, &ids, &offsets);
 */
#ifndef STREWN_TOKENIZER_H
#define STREWN_TOKENIZER_H

#include "base.h"

typedef struct stw_tokenizer stw_tokenizer;

/* `path` names the file, or a folder that has a tokenizer.json. A file that is damaged, or that has
 * a component which Strewn lacks, gives STW_ERROR_FORMAT with the cause. */
STW_API stw_status stw_tokenizer_load(stw_context* context, const char* path, stw_tokenizer** out);
/* Likewise from the file's bytes. They are not needed after the call. */
STW_API stw_status stw_tokenizer_load_bytes(stw_context* context, const void* bytes, int64_t size,
                                            stw_tokenizer** out);
STW_API void stw_tokenizer_retain(stw_tokenizer* tokenizer);
STW_API void stw_tokenizer_release(stw_tokenizer* tokenizer);

/* The rows that a table for this tokenizer has: one more than the file's highest id. A null handle
 * gives 0. */
STW_API int64_t stw_tokenizer_vocabulary_size(const stw_tokenizer* tokenizer);

/* The token of each id in order, as texts with lengths in host memory. An unused id gives "". */
STW_API stw_status stw_tokenizer_vocabulary(stw_context* context, const stw_tokenizer* tokenizer,
                                            stw_tensor** tokens, stw_tensor** lengths);

typedef struct stw_encode_options {
  int64_t struct_size;
  /* add the tokens of the file's template, such as [CLS] and [SEP] (default true) */
  stw_bool special_tokens;
  /* the most ids of a text or a pair, with those tokens; 0 for no limit, and -1 for the file's
   * (default -1) */
  int64_t max_length;
} stw_encode_options;
STW_API void stw_encode_options_init(stw_encode_options* options, int64_t struct_size);

/* The ids of all the texts in one vector, and where each text's start, as `stw_embedding_bag` takes
 * them. Both are i64 on the context's device, and count from its index base. `pairs` is null, or
 * has a second text for each of `texts`. Large batches are shared among the pool's threads. */
STW_API stw_status stw_tokenizer_encode(stw_context* context, const stw_tokenizer* tokenizer,
                                        const stw_tensor* texts, const stw_tensor* lengths,
                                        const stw_tensor* pairs, const stw_tensor* pair_lengths,
                                        const stw_encode_options* options, stw_tensor** ids,
                                        stw_tensor** offsets);

/* The same ids as a matrix with a row for each text, as an encoder takes them. Rows are padded as
 * the file says, and to the longest in any case. `mask` is 1 for a token and 0 for padding.
 * `type_ids` tells the two texts of a pair apart as the file's template does; it counts from the
 * index base too, and its pointer may be null. All three are i64. */
STW_API stw_status stw_tokenizer_encode_padded(stw_context* context, const stw_tokenizer* tokenizer,
                                               const stw_tensor* texts, const stw_tensor* lengths,
                                               const stw_tensor* pairs,
                                               const stw_tensor* pair_lengths,
                                               const stw_encode_options* options, stw_tensor** ids,
                                               stw_tensor** mask, stw_tensor** type_ids);

#endif
