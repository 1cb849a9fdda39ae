/* The model. An item's score is the dot product of its vector with the user's, `start + taste`. */
#include "recommender.h"

#include <string.h>

/* How many random items stand for the whole table in a step of learning. */
enum { RIVALS = 128 };

/* A dislike is a small step the other way: who dislikes one western may still watch westerns. */
static const float weights[] = {[LIKE] = 1, [DISLIKE] = -0.125F};

stw_tensor** temporary(recommender* self) { return &self->temporaries[self->temporary_count++]; }

const char* finish(recommender* self, bool failed) {
  while (self->temporary_count > 0) {
    stw_tensor** last = &self->temporaries[--self->temporary_count];
    stw_tensor_release(*last);
    *last = NULL;
  }
  return failed ? stw_error_message(self->context) : NULL;
}

void replace(stw_tensor** held, stw_tensor* next) {
  stw_tensor_retain(next);
  stw_tensor_release(*held);
  *held = next;
}

bool borrow_added_ids(recommender* self, int64_t count, stw_tensor** out) {
  const int64_t shape[] = {count, MOST_ID_BYTES};
  return stw_tensor_borrow(self->context, STW_U8, shape, 2, NULL, self->added_ids, NULL, out);
}

item recommender_find(recommender* self, const char* id) {
  int64_t row = shelf_find(&self->base, id);
  if (row >= 0) return (item){&self->base, row, 0};
  row = shelf_find(&self->added, id);
  return (item){row >= 0 ? &self->added : NULL, row, 0};
}

/* Decodes an item's vector, as [1, width]. */
static bool look_up(recommender* self, item wanted, stw_tensor** out) {
  const int64_t one = 1;
  stw_tensor** row = temporary(self);
  return stw_tensor_create(self->context, STW_I64, &one, 1, &wanted.row, row) ||
         stw_embedding(self->context, wanted.shelf->vectors, *row, NULL, out);
}

/* Merges a shelf's best `k` into a list. `search` reads the packed rows where they lie. */
static const char* rank(recommender* self, shelf* from, int k, item* best, int* count) {
  stw_context* context = self->context;
  stw_tensor **user = temporary(self), **seen = temporary(self), **top_scores = temporary(self),
             **top_rows = temporary(self);
  if (stw_add(context, self->start, self->taste, user) ||

      stw_tensor_borrow(context, STW_I32, &from->seen_count, 1, NULL, from->seen, NULL, seen) ||
      stw_search(context, from->vectors, *user, NULL, NULL, *seen, NULL, k, NULL, top_scores,
                 top_rows)) {
    return finish(self, true);
  }
  const float* found_scores = stw_tensor_data(*top_scores);
  const int64_t* rows = stw_tensor_data(*top_rows);
  for (int i = 0; i < k && rows[i] >= 0; ++i) {
    int place = *count;
    while (place > 0 && best[place - 1].score < found_scores[i]) --place;
    if (place == k) break;
    if (*count < k) ++*count;
    memmove(best + place + 1, best + place, (size_t)(*count - 1 - place) * sizeof *best);
    best[place] = (item){from, rows[i], found_scores[i]};
  }
  return finish(self, false);
}

const char* recommender_top(recommender* self, int k, item* best, int* count) {
  *count = 0;
  const char* problem = rank(self, &self->base, k, best, count);
  return problem ? problem : rank(self, &self->added, k, best, count);
}

/* One step of gradient descent on the odds that the user picks this item out of some rivals. The
 * seed follows the feedback, so that a restart changes nothing. */
static bool step(recommender* self, item subject, float weight) {
  stw_context* context = self->context;
  const int64_t rivals = RIVALS, first = 0;
  stw_tensor **rows = temporary(self), **own = temporary(self), **others = temporary(self),
             **all = temporary(self), **user = temporary(self), **scores = temporary(self),
             **label = temporary(self), **loss = temporary(self), **factor = temporary(self);
  return stw_context_set_seed(context, self->feedback_count) ||
         stw_random_integers(context, STW_I32, &rivals, 1, 0, shelf_size(&self->base), rows) ||
         look_up(self, subject, own) ||
         stw_embedding(context, self->base.vectors, *rows, NULL, others) ||
         stw_concat(context, (stw_tensor*[]){*own, *others}, 2, 0, all) ||
         stw_add(context, self->start, self->taste, user) ||
         stw_row_dots(context, *all, *user, scores) ||
         stw_tensor_create(context, STW_I64, NULL, 0, &first, label) ||
         stw_cross_entropy(context, *scores, *label, NULL, NULL, loss) ||
         stw_full(context, STW_F32, NULL, 0, weight, factor) ||
         stw_backward(context, *loss, *factor) || stw_optimizer_step(context, self->optimizer);
}

const char* recommender_learn(recommender* self, item subject, verdict said) {
  if (said != SKIP && step(self, subject, weights[said])) {
    stw_clear_grad(self->context, self->taste);
    return finish(self, true);
  }
  shelf_mark_seen(subject.shelf, subject.row);
  ++self->feedback_count;
  return finish(self, false);
}

/* The new vector is the mean of the similar ones, so it scores as they do on average. */
const char* recommender_add(recommender* self, const char* id, const item* similar, int count) {
  if (strlen(id) > MOST_ID_BYTES) return "an id has at most 128 bytes";
  if (recommender_find(self, id).shelf) return "an item has that id already";
  if (shelf_size(&self->added) == MOST_ADDED) return "10000 items were added: train a new model";

  stw_context* context = self->context;
  stw_tensor* vectors[MOST_SIMILAR];
  for (int i = 0; i < count; ++i) {
    stw_tensor** vector = temporary(self);
    if (look_up(self, similar[i], vector)) return finish(self, true);
    vectors[i] = *vector;
  }
  const int64_t first_axis = 0, row = shelf_size(&self->added);
  char padded[MOST_ID_BYTES + 1] = {0};
  memcpy(padded, id, strlen(id) + 1);
  memcpy(self->added_ids + row * MOST_ID_BYTES, padded, MOST_ID_BYTES);
  stw_tensor **all = temporary(self), **mean = temporary(self), **ids = temporary(self),
             **grown = temporary(self);
  if (stw_stack(context, vectors, count, 0, all) ||
      stw_mean(context, *all, &first_axis, 1, NULL, mean) || borrow_added_ids(self, row + 1, ids) ||
      stw_add_rows(context, &self->added.vectors, mean, 1, NULL, NULL, NULL, NULL, grown)) {
    return finish(self, true);
  }
  replace(&self->added.vectors, *grown);
  replace(&self->added.ids, *ids);
  return finish(self, false);
}
