/* Ranks with the library's Recommender, which is only read, and so stays mapped. The user is its
 * "somebody new", who has the latest likes at weights that fade with age. It takes no negative
 * weights, so a second call finds how near each of the best items is to the latest dislikes. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "history.h"
#include "scorer.h"

enum {
  SHORTLIST = 2 * MAX_TOP, /* the best by the likes, which the dislikes then put in order */
  ADDED_PER_CALL = 64,     /* bounds the memory that scoring the added items takes */
  MAX_CANDIDATES = ADDED_PER_CALL * MAX_SIMILAR
};

typedef struct model_state {
  stw_recommender* model;
  history past;

  /* The rest is room for ranking. */
  item_list query; /* the items that the user has */
  float scales[2]; /* by verdict: the library's score that counts as 1 */
  scored candidates[MAX_CANDIDATES], answer[MAX_CANDIDATES];
  float added_scores[MAX_ADDED];
  char* id_bytes;
  size_t id_capacity;
} model_state;

/* Writes the items' ids as the library takes them, each with a zero byte after it. */
static char* write_ids(const catalog* items, item_list list, char* out) {
  for (int64_t i = 0; i < list.count; ++i) {
    const text id = catalog_id(items, list.at[i].which);
    memcpy(out, id.bytes, id.size);
    out += id.size;
    *out++ = '\0';
  }
  return out;
}

static bool borrow(workspace* work, stw_dtype dtype, const void* values, int64_t count,
                   int64_t stride, stw_tensor** out) {
  return stw_tensor_borrow(work->context, dtype, &count, 1, &stride, values, NULL, out);
}

/* The best items for the query, best first: all of the `candidates` that it does not have, or
 * with no candidates a shortlist. A ranking's first answer about likes, or dislikes, sets their
 * scale. */
static const char* ask(recommender* self, verdict said, item_list candidates, item_list* answer) {
  model_state* state = self->state;
  const item_list query = state->query;
  const size_t room = (size_t)(query.count + candidates.count + 1) * (self->items.ids.width + 1);
  if (room > state->id_capacity) {
    char* larger = realloc(state->id_bytes, 2 * room);
    if (!larger) return "out of memory";
    state->id_bytes = larger;
    state->id_capacity = 2 * room;
  }
  char *start = state->id_bytes, *middle = write_ids(&self->items, query, start),
       *end = write_ids(&self->items, candidates, middle);

  workspace* work = &self->work;
  stw_tensor **had = temporary(work), **weights = temporary(work), **among = temporary(work),
             **ids = temporary(work), **lengths = temporary(work), **scores = temporary(work);
  if (borrow(work, STW_U8, start, middle - start, 1, had) ||
      borrow(work, STW_F32, &query.at->score, query.count, 2, weights) ||
      (candidates.count > 0 && borrow(work, STW_U8, middle, end - middle, 1, among)) ||
      stw_recommender_recommend_for(work->context, state->model, *had, NULL, NULL, *weights, *among,
                                    NULL, *among ? MAX_CANDIDATES : SHORTLIST, ids, lengths,
                                    scores)) {
    return finish(work, true);
  }
  const int64_t count = stw_tensor_size(*lengths), *sizes = stw_tensor_data(*lengths);
  const float* values = stw_tensor_data(*scores);
  float* scale = &state->scales[said];
  if (*scale == 0) *scale = count > 0 && values[0] > 0 ? values[0] : 1;
  text id = {stw_tensor_data(*ids), 0};
  for (int64_t i = 0; i < count; ++i, id.bytes += id.size) {
    id.size = (size_t)sizes[i];
    const item found = catalog_find(&self->items, id);
    if (found != NO_ITEM) append(answer, found, values[i] / *scale);
  }
  return finish(work, false);
}

/* The library scores no item that the query has. Such a one gets its weight there, up to 1. */
static float score_of(const model_state* state, item_list answer, item which) {
  for (int64_t i = 0; i < answer.count; ++i) {
    if (answer.at[i].which == which) return answer.at[i].score;
  }
  float weight = 0;
  for (int64_t i = 0; i < state->query.count; ++i) {
    if (state->query.at[i].which == which) weight += state->query.at[i].score;
  }
  return weight < 1 ? weight : 1;
}

/* Lowers each score by the item's nearness to the dislikes, times their share of all the weight
 * that feedback can have. */
static const char* apply_dislikes(recommender* self, item_list items) {
  model_state* state = self->state;
  const float share = history_recall(&state->past, &self->items, DISLIKE, &state->query);
  if (share == 0 || items.count == 0) return NULL;
  item_list answer = {state->answer, 0};
  const char* problem = ask(self, DISLIKE, items, &answer);
  for (scored* one = items.at; one < items.at + items.count; ++one) {
    one->score -= share * score_of(state, answer, one->which);
  }
  return problem;
}

/* Scores some of the added items, each as the mean of its similar ones. */
static const char* score_added(recommender* self, int32_t first, int32_t last) {
  model_state* state = self->state;
  const item base_count = self->items.base_count;
  item_list related = {state->candidates, 0}, answer = {state->answer, 0};
  for (int32_t row = first; row < last; ++row) {
    for (int i = 0; i < history_count_similar(&state->past, row); ++i) {
      const item other = state->past.similar[row][i];
      if (other < base_count) append(&related, other, 0);
    }
  }
  history_recall(&state->past, &self->items, LIKE, &state->query);
  const char* problem = related.count > 0 ? ask(self, LIKE, related, &answer) : NULL;
  for (scored* one = related.at; one < related.at + related.count; ++one) {
    one->score = score_of(state, answer, one->which);
  }
  if (!problem) problem = apply_dislikes(self, related);

  const scored* next = related.at;
  for (int32_t row = first; row < last; ++row) {
    const int count = history_count_similar(&state->past, row);
    float sum = 0;
    for (int i = 0; i < count; ++i) {
      const item other = state->past.similar[row][i];
      sum += other < base_count ? next++->score : state->added_scores[other - base_count];
    }
    state->added_scores[row] = sum / (float)count;
  }
  return problem;
}

static const char* rank_base(recommender* self, ranking* list) {
  model_state* state = self->state;
  const row_set seen = self->items.seen;
  state->scales[LIKE] = state->scales[DISLIKE] = 0;
  history_recall(&state->past, &self->items, LIKE, &state->query);
  for (int64_t i = 0; i < seen.count; ++i) append(&state->query, seen.rows[i], 0);
  item_list best = {state->candidates, 0};
  const char* problem = ask(self, LIKE, (item_list){NULL, 0}, &best);
  if (!problem) problem = apply_dislikes(self, best);
  for (int64_t i = 0; i < best.count; ++i) offer(list, best.at[i].which, best.at[i].score);
  return problem;
}

static const char* rank(recommender* self, ranking* list) {
  const catalog* items = &self->items;
  const int32_t count = items->added_count;
  const char* problem = rank_base(self, list);
  for (int32_t row = 0; !problem && row < count; row += ADDED_PER_CALL) {
    problem = score_added(self, row, row + ADDED_PER_CALL < count ? row + ADDED_PER_CALL : count);
  }
  float* scores = ((model_state*)self->state)->added_scores;
  for (int64_t i = 0; i < items->added_seen.count; ++i) scores[items->added_seen.rows[i]] = NAN;
  for (int32_t row = 0; row < count; ++row) {
    if (!isnan(scores[row])) offer(list, items->base_count + row, scores[row]);
  }
  return problem;
}

static const char* remember(recommender* self, item subject, verdict said) {
  history_note(&((model_state*)self->state)->past, subject, said);
  return NULL;
}

static const char* add_similar(recommender* self, const item* similar, int count) {
  history_set_similar(&((model_state*)self->state)->past, self->items.added_count, similar, count);
  return NULL;
}

static const char* open_library_model(recommender* self, const stw_archive* file) {
  model_state* state = self->state;
  if (stw_recommender_from_archive(self->work.context, file, &state->model)) {
    return finish(&self->work, true);
  }
  if (stw_recommender_count(state->model, STW_ITEMS) != self->items.base_count) {
    return "its tensors do not fit together";
  }
  state->query.at = malloc(((size_t)self->items.base_count + MAX_RECALLED) * sizeof(scored));
  return state->query.at ? NULL : "out of memory";
}

static void close_library_model(recommender* self) {
  const model_state* state = self->state;
  stw_recommender_release(state->model);
  free(state->query.at);
  free(state->id_bytes);
}

static bool save_history(recommender* self, stw_archive* checkpoint) {
  return history_save(&((model_state*)self->state)->past, &self->items, &self->work, checkpoint);
}

static bool resume_history(recommender* self, const stw_archive* checkpoint) {
  return history_resume(&((model_state*)self->state)->past, &self->items, &self->work, checkpoint);
}

const scorer model_scorer = {.fingerprint_name = "fingerprint",
                             .state_bytes = sizeof(model_state),
                             .open = open_library_model,
                             .close = close_library_model,
                             .rank = rank,
                             .learn = remember,
                             .add = add_similar,
                             .save = save_history,
                             .resume = resume_history};
