/* A model that fastText trained, from its .bin or .ftz file: a classifier, or word vectors. It
 * never changes, so any number of contexts may use one at once. tokenizer.h says how texts are
 * given. A line break in a text counts as a space. Results are on the context's device.
 *
 *   stw_fasttext_load(context, "lid.176.ftz", &model);
 *   stw_fasttext_predict(context, model, texts, NULL, 1, 0.0, &labels, &probabilities);
 */
#ifndef STREWN_FASTTEXT_H
#define STREWN_FASTTEXT_H

#include "base.h"

typedef struct stw_fasttext stw_fasttext;

/* Maps the file, as `stw_archive_map` does. One that is damaged gives STW_ERROR_FORMAT. */
STW_API stw_status stw_fasttext_load(stw_context* context, const char* path, stw_fasttext** out);
/* Likewise from the file's bytes. They are not needed after the call. */
STW_API stw_status stw_fasttext_load_bytes(stw_context* context, const void* bytes, int64_t size,
                                           stw_fasttext** out);
STW_API void stw_fasttext_retain(stw_fasttext* model);
STW_API void stw_fasttext_release(stw_fasttext* model);

/* The length of its vectors. A null handle gives 0. */
STW_API int64_t stw_fasttext_width(const stw_fasttext* model);

/* Its labels, such as "__label__en", and its words, as texts with lengths in host memory. */
STW_API stw_status stw_fasttext_labels(stw_context* context, const stw_fasttext* model,
                                       stw_tensor** labels, stw_tensor** lengths);
STW_API stw_status stw_fasttext_words(stw_context* context, const stw_fasttext* model,
                                      stw_tensor** words, stw_tensor** lengths);

/* Each text's `k` most probable labels, best first, of those whose probability is at least
 * `threshold`. `labels` is i64 [texts, k], and has places among the model's labels, from the index
 * base. `probabilities` is f32 [texts, k]. A row with fewer labels ends with -1 and 0. A `k` above
 * the number of labels, or of -1, means all of them. Word vectors give STW_ERROR_ARGUMENT. */
STW_API stw_status stw_fasttext_predict(stw_context* context, const stw_fasttext* model,
                                        const stw_tensor* texts, const stw_tensor* lengths,
                                        int64_t k, double threshold, stw_tensor** labels,
                                        stw_tensor** probabilities);

/* f32 [words, width]. A word that the model lacks gets the mean of its subwords, or zeros. */
STW_API stw_status stw_fasttext_word_vectors(stw_context* context, const stw_fasttext* model,
                                             const stw_tensor* words, const stw_tensor* lengths,
                                             stw_tensor** out);

/* f32 [texts, width]: what fastText calls sentence vectors. */
STW_API stw_status stw_fasttext_embed(stw_context* context, const stw_fasttext* model,
                                      const stw_tensor* texts, const stw_tensor* lengths,
                                      stw_tensor** out);

#endif
