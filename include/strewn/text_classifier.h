/* A text classifier learns to label texts in any script, with one label or several for each. fit.h
 * says how labels are given and what all ready-made models share; tokenizer.h says how texts are.
 *
 *   stw_text_classifier_fit(context, texts, NULL, labels, NULL, NULL, NULL, NULL, &model);
 *   stw_text_classifier_predict(context, model, others, NULL, 0, 0.0, &places, &probabilities);
 *   stw_text_classifier_save(context, model, "tickets.safetensors");
 *
 * `label_counts` is null for one label a text. Otherwise it is an integer vector with each text's
 * number of labels, which may be 0, and `labels` has them one text after another.
 */
#ifndef STREWN_TEXT_CLASSIFIER_H
#define STREWN_TEXT_CLASSIFIER_H

#include "archive.h"
#include "base.h"
#include "embedder.h"
#include "fit.h"

typedef struct stw_text_classifier stw_text_classifier;

typedef struct stw_text_classifier_options {
  int64_t struct_size;
  /* for the order of the texts (default 0) */
  int64_t seed;
  /* passes over the texts; 0 chooses from the data (default 0) */
  int64_t epochs;
  /* the strength of the L2 penalty; 0 chooses from the data (default 0) */
  double penalty;
} stw_text_classifier_options;
STW_API void stw_text_classifier_options_init(stw_text_classifier_options* options,
                                              int64_t struct_size);

/* Trains a new model. One that is given `label_counts` is multi-label. `embedder` is null, or has a
 * static table to start from, which helps most with few texts; the model keeps its own copy. */
STW_API stw_status stw_text_classifier_fit(stw_context* context, const stw_tensor* texts,
                                           const stw_tensor* lengths, const stw_tensor* labels,
                                           const stw_tensor* label_lengths,
                                           const stw_tensor* label_counts,
                                           const stw_embedder* embedder,
                                           const stw_text_classifier_options* options,
                                           stw_text_classifier** out);

/* The same in pieces, as fit.h shows. Texts are copied, in any order of their labels. Those that
 * would take much memory wait in a temporary file. `finish_fit` does whatever work is left. */
STW_API stw_status stw_text_classifier_begin_fit(stw_context* context, const stw_embedder* embedder,
                                                 const stw_text_classifier_options* options,
                                                 stw_fit** out);
STW_API stw_status stw_fit_add_texts(stw_context* context, stw_fit* fit, const stw_tensor* texts,
                                     const stw_tensor* lengths, const stw_tensor* labels,
                                     const stw_tensor* label_lengths,
                                     const stw_tensor* label_counts);
STW_API stw_status stw_text_classifier_finish_fit(stw_context* context, stw_fit* fit,
                                                  stw_text_classifier** out);

STW_API void stw_text_classifier_retain(stw_text_classifier* model);
STW_API void stw_text_classifier_release(stw_text_classifier* model);

/* Properties. A null handle gives 0. */
STW_API stw_bool stw_text_classifier_is_multi_label(const stw_text_classifier* model);
STW_API int64_t stw_text_classifier_label_count(const stw_text_classifier* model);

/* Its labels, as ids. New ones are added at the end, so a label keeps its place. */
STW_API stw_status stw_text_classifier_labels(stw_context* context,
                                              const stw_text_classifier* model, stw_tensor** labels,
                                              stw_tensor** lengths);

/* Each text's `k` most probable labels, best first, of those whose probability is at least
 * `threshold`. `places` is i64 [texts, k], and has places among the model's labels, from the index
 * base. `probabilities` is f32 [texts, k]. A row with fewer labels ends with -1 and 0. A `k` above
 * the number of labels, or of -1, means all of them. A `k` of 0 gives the model's answer: the best
 * label, or for a multi-label model all that it takes to apply, in as many columns as needed. */
STW_API stw_status stw_text_classifier_predict(stw_context* context,
                                               const stw_text_classifier* model,
                                               const stw_tensor* texts, const stw_tensor* lengths,
                                               int64_t k, double threshold, stw_tensor** places,
                                               stw_tensor** probabilities);

/* Learns more texts, whose words and labels may be new. The same calls on the same model give the
 * same result, with or without a save and a load between them. */
STW_API stw_status stw_text_classifier_learn(stw_context* context, stw_text_classifier* model,
                                             const stw_tensor* texts, const stw_tensor* lengths,
                                             const stw_tensor* labels,
                                             const stw_tensor* label_lengths,
                                             const stw_tensor* label_counts);

/* The places in the result of `stw_text_classifier_evaluate`. */
typedef int64_t stw_classifier_figure;
enum {
  STW_CLASSIFIER_TEXTS = 0,    /* how many there were */
  STW_CLASSIFIER_UNKNOWN = 1,  /* how many have a label that the model lacks; they count as wrong */
  STW_CLASSIFIER_ACCURACY = 2, /* the share whose answer is exactly their labels */
  STW_CLASSIFIER_PRECISION = 3, /* the share of the answered labels that are right */
  STW_CLASSIFIER_RECALL = 4,    /* the share of the right labels that were answered */
  STW_CLASSIFIER_MACRO_F1 = 5   /* the mean F1 of the labels that are given or answered */
};

/* Compares the model's answers with the labels, and gives an f64 vector of those figures. */
STW_API stw_status stw_text_classifier_evaluate(stw_context* context,
                                                const stw_text_classifier* model,
                                                const stw_tensor* texts, const stw_tensor* lengths,
                                                const stw_tensor* labels,
                                                const stw_tensor* label_lengths,
                                                const stw_tensor* label_counts, stw_tensor** out);

/* A smaller copy, with its table in 8 or 4 `bits`. It can learn too. */
STW_API stw_status stw_text_classifier_quantize(stw_context* context,
                                                const stw_text_classifier* model, int64_t bits,
                                                stw_text_classifier** out);

/* Writes one safetensors file, atomically, with all that learning needs, while others learn. */
STW_API stw_status stw_text_classifier_save(stw_context* context, const stw_text_classifier* model,
                                            const char* path);
/* Maps such a file, which is never written. One that is damaged, or of another kind, gives
 * STW_ERROR_FORMAT. */
STW_API stw_status stw_text_classifier_load(stw_context* context, const char* path,
                                            stw_text_classifier** out);

/* The same through an archive: for bytes, or to store more beside the model. Its metadata "format"
 * starts with "strewn text classifier". Entries that the model does not know are passed over. */
STW_API stw_status stw_text_classifier_to_archive(stw_context* context,
                                                  const stw_text_classifier* model,
                                                  stw_archive** out);
STW_API stw_status stw_text_classifier_from_archive(stw_context* context,
                                                    const stw_archive* archive,
                                                    stw_text_classifier** out);

/* The classifier's features, for a model of your own: each text's words and pairs of words, and
 * with `char_grams` its words' pieces of 3 to 5 characters, hashed into `buckets` rows. `ids` and
 * `offsets` are as from `stw_tokenizer_encode`. */
STW_API stw_status stw_hash_texts(stw_context* context, const stw_tensor* texts,
                                  const stw_tensor* lengths, int64_t buckets, stw_bool char_grams,
                                  stw_tensor** ids, stw_tensor** offsets);

#endif
