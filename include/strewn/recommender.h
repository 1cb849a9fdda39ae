/* A recommender learns from events, each of a user and an item. They are ratings, or implicit
 * feedback such as plays and purchases. fit.h says how ids and numbers are given, and what all
 * ready-made models share.
 *
 *   stw_recommender_fit(context, users, NULL, items, NULL, NULL, NULL, NULL, &model);
 *   stw_recommender_recommend(context, model, user, NULL, NULL, NULL, 10, &best, &lengths, NULL,
 * NULL); stw_recommender_save(context, model, "shop.safetensors");
 *
 * `ratings` is null for implicit feedback. `weights` is null, or says how much each event counts: 1
 * is usual, and 0 only marks the item as one that the user has. Implicit feedback on one pair adds
 * up, and a later rating replaces an earlier one. If you know their order, give events oldest
 * first.
 */
#ifndef STREWN_RECOMMENDER_H
#define STREWN_RECOMMENDER_H

#include "archive.h"
#include "base.h"
#include "fit.h"

typedef struct stw_recommender stw_recommender;

typedef int64_t stw_side;
enum { STW_USERS = 0, STW_ITEMS = 1 };

typedef struct stw_recommender_options {
  int64_t struct_size;
  /* for the first weights and the held-out events (default 0) */
  int64_t seed;
  /* the length of a user's or an item's vector; 0 chooses from the data (default 0) */
  int64_t width;
  /* passes over the events; 0 chooses from the data (default 0) */
  int64_t epochs;
  /* the strength of the L2 penalty; 0 chooses from the data (default 0) */
  double penalty;
} stw_recommender_options;
STW_API void stw_recommender_options_init(stw_recommender_options* options, int64_t struct_size);

/* Trains a new model. */
STW_API stw_status stw_recommender_fit(stw_context* context, const stw_tensor* users,
                                       const stw_tensor* user_lengths, const stw_tensor* items,
                                       const stw_tensor* item_lengths, const stw_tensor* ratings,
                                       const stw_tensor* weights,
                                       const stw_recommender_options* options,
                                       stw_recommender** out);

/* The same in pieces, as fit.h shows, and with features. `finish_fit` does whatever work is left.
 */
STW_API stw_status stw_recommender_begin_fit(stw_context* context,
                                             const stw_recommender_options* options, stw_fit** out);
STW_API stw_status stw_fit_add_events(stw_context* context, stw_fit* fit, const stw_tensor* users,
                                      const stw_tensor* user_lengths, const stw_tensor* items,
                                      const stw_tensor* item_lengths, const stw_tensor* ratings,
                                      const stw_tensor* weights);
/* Each row says that a user or an item has a feature, such as "genre: comedy". One that has
 * features gets answers before it has any event. */
STW_API stw_status stw_fit_add_features(stw_context* context, stw_fit* fit, stw_side side,
                                        const stw_tensor* ids, const stw_tensor* id_lengths,
                                        const stw_tensor* features,
                                        const stw_tensor* feature_lengths);
STW_API stw_status stw_recommender_finish_fit(stw_context* context, stw_fit* fit,
                                              stw_recommender** out);

STW_API void stw_recommender_retain(stw_recommender* model);
STW_API void stw_recommender_release(stw_recommender* model);

/* Properties. A null handle gives 0. */
STW_API stw_bool stw_recommender_has_ratings(const stw_recommender* model);
STW_API int64_t stw_recommender_count(const stw_recommender* model, stw_side side);

/* Its users or items, in the order in which it met them. */
STW_API stw_status stw_recommender_ids(stw_context* context, const stw_recommender* model,
                                       stw_side side, stw_tensor** ids, stw_tensor** lengths);
/* Whether it has each of these, as a bool vector. */
STW_API stw_status stw_recommender_contains(stw_context* context, const stw_recommender* model,
                                            stw_side side, const stw_tensor* ids,
                                            const stw_tensor* lengths, stw_tensor** out);

/* An f32 vector with each pair's rating, or for implicit feedback its score in a recommendation. A
 * user or an item that the model lacks counts as one with no events. */
STW_API stw_status stw_recommender_predict(stw_context* context, const stw_recommender* model,
                                           const stw_tensor* users, const stw_tensor* user_lengths,
                                           const stw_tensor* items, const stw_tensor* item_lengths,
                                           stw_tensor** out);

/* Each user's `k` best items, best first, without those that the user has. A stranger gets the
 * popular ones. `candidates` is null, or has the items to choose among; those that the model lacks
 * are passed over. `best` and the f32 `scores` have one user's list after another's. `counts` is
 * i64 [users], and is below `k` where no more items are left. Pass null to skip either of the two.
 */
STW_API stw_status stw_recommender_recommend(stw_context* context, const stw_recommender* model,
                                             const stw_tensor* users,
                                             const stw_tensor* user_lengths,
                                             const stw_tensor* candidates,
                                             const stw_tensor* candidate_lengths, int64_t k,
                                             stw_tensor** best, stw_tensor** best_lengths,
                                             stw_tensor** scores, stw_tensor** counts);

/* One such list for somebody new, who has these items, oldest first. The model does not change, and
 * items that it lacks are passed over. Null `ratings`, in a model of ratings, means that they like
 * the items. */
STW_API stw_status stw_recommender_recommend_for(
    stw_context* context, const stw_recommender* model, const stw_tensor* items,
    const stw_tensor* item_lengths, const stw_tensor* ratings, const stw_tensor* weights,
    const stw_tensor* candidates, const stw_tensor* candidate_lengths, int64_t k, stw_tensor** best,
    stw_tensor** best_lengths, stw_tensor** scores);

/* Likewise, for each of `items`, the `k` others that are most like it. One that the model lacks
 * gives STW_ERROR_NOT_FOUND. */
STW_API stw_status stw_recommender_similar(stw_context* context, const stw_recommender* model,
                                           const stw_tensor* items, const stw_tensor* item_lengths,
                                           int64_t k, stw_tensor** best, stw_tensor** best_lengths,
                                           stw_tensor** scores, stw_tensor** counts);

/* Learns more events, whose users and items may be new. They have ratings if the model has. The
 * same calls on the same model give the same result, with or without a save and a load between
 * them. */
STW_API stw_status stw_recommender_learn(stw_context* context, stw_recommender* model,
                                         const stw_tensor* users, const stw_tensor* user_lengths,
                                         const stw_tensor* items, const stw_tensor* item_lengths,
                                         const stw_tensor* ratings, const stw_tensor* weights);
/* Takes in users or items by their features. Features that the last fit never met count from the
 * next. */
STW_API stw_status stw_recommender_learn_features(stw_context* context, stw_recommender* model,
                                                  stw_side side, const stw_tensor* ids,
                                                  const stw_tensor* id_lengths,
                                                  const stw_tensor* features,
                                                  const stw_tensor* feature_lengths);

/* Erases these users, and the items and features that nobody else has, and fits the model anew
 * without them. That costs a fit, so give it many users at once. Those that it lacks are passed
 * over. */
STW_API stw_status stw_recommender_forget(stw_context* context, stw_recommender* model,
                                          const stw_tensor* users, const stw_tensor* user_lengths);

/* Erases all users, and keeps what they taught. The model can then be given to others, such as a
 * device that calls `stw_recommender_recommend_for`. It can learn, but is never fitted anew. */
STW_API stw_status stw_recommender_drop_users(stw_context* context, stw_recommender* model);

/* The places in the result of `stw_recommender_evaluate`. A figure that does not apply is NaN. */
typedef int64_t stw_recommender_figure;
enum {
  STW_RECOMMENDER_USERS = 0,          /* how many the recall and the NDCG are the mean of */
  STW_RECOMMENDER_RMSE = 1,           /* of the predicted ratings */
  STW_RECOMMENDER_RECALL = 2,         /* the share of a user's items that are among the best k */
  STW_RECOMMENDER_NDCG = 3,           /* at k */
  STW_RECOMMENDER_BASELINE_RMSE = 4,  /* of the mean rating */
  STW_RECOMMENDER_POPULAR_RECALL = 5, /* of the most popular items that the user lacks */
  STW_RECOMMENDER_POPULAR_NDCG = 6
};

/* Measures the model on events that it has not learned, and gives an f64 vector of those figures.
 * Of ratings, those of at least the model's mean are the ones to recommend. */
STW_API stw_status stw_recommender_evaluate(stw_context* context, const stw_recommender* model,
                                            const stw_tensor* users, const stw_tensor* user_lengths,
                                            const stw_tensor* items, const stw_tensor* item_lengths,
                                            const stw_tensor* ratings, int64_t k, stw_tensor** out);

/* A smaller copy, with its items' vectors in 8 or 4 `bits`. It can learn too. */
STW_API stw_status stw_recommender_quantize(stw_context* context, const stw_recommender* model,
                                            int64_t bits, stw_recommender** out);

/* Writes one safetensors file, atomically, with all that learning needs: that includes each user's
 * events. Others may go on learning. */
STW_API stw_status stw_recommender_save(stw_context* context, const stw_recommender* model,
                                        const char* path);
/* Maps such a file, which is never written. One that is damaged, or of another kind, gives
 * STW_ERROR_FORMAT. */
STW_API stw_status stw_recommender_load(stw_context* context, const char* path,
                                        stw_recommender** out);

/* The same through an archive: for bytes, or to store more beside the model. Its metadata "format"
 * starts with "strewn recommender". Entries that the model does not know are passed over. */
STW_API stw_status stw_recommender_to_archive(stw_context* context, const stw_recommender* model,
                                              stw_archive** out);
STW_API stw_status stw_recommender_from_archive(stw_context* context, const stw_archive* archive,
                                                stw_recommender** out);

#endif
