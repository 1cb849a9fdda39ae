/* Model files of the vector format, which has `vectors` and `start` in place of a Recommender. An
 * item's score is the dot product of its vector with the user's, `start + taste`. */
#include <math.h>

#include "scorer.h"

/* How many random items stand for the whole table in a step of learning. */
enum { RIVALS = 128 };

typedef struct vector_state {
  stw_tensor *vectors, *added; /* [items, width]: quantised, or f32 */
  stw_tensor *start, *taste;   /* [width] */
  stw_optimizer* optimizer;
} vector_state;

static bool is_finite_vector(const stw_tensor* vector, int64_t size) {
  if (!is_vector(vector, STW_F32, size)) return false;
  const float* values = stw_tensor_data(vector);
  for (int64_t i = 0; i < size; ++i) {
    if (!isfinite(values[i])) return false;
  }
  return true;
}

static bool is_table(const stw_tensor* table, int64_t rows, int64_t width) {
  if (stw_tensor_ndim(table) != 2 || stw_tensor_shape(table)[0] != rows) return false;
  return stw_tensor_dtype(table) == STW_F32 ? stw_tensor_shape(table)[1] == width
                                            : stw_tensor_quantized_width(table) == width;
}

static void set_added(vector_state* state, stw_tensor* table) {
  stw_tensor_retain(table);
  stw_tensor_release(state->added);
  state->added = table;
}

static const char* open_vectors(recommender* self, const stw_archive* model) {
  vector_state* state = self->state;
  stw_context* context = self->work.context;
  state->start = self->fingerprint;
  const int64_t width = stw_tensor_size(state->start);
  if (stw_archive_tensor(context, model, "vectors", &state->vectors) || width == 0 ||
      !is_finite_vector(state->start, width) ||
      !is_table(state->vectors, self->items.base_count, width)) {
    return "its tensors do not fit together";
  }
  stw_optimizer_options options;
  stw_optimizer_options_init(&options, sizeof options, STW_SGD);
  options.learning_rate = 0.3;
  options.weight_decay = 0.2;
  stw_tensor** no_rows = temporary(&self->work);
  return finish(&self->work,
                stw_full(context, STW_F32, (int64_t[]){0, width}, 2, 0, no_rows) ||
                    stw_quantize_rows(context, *no_rows, 8, &state->added) ||
                    stw_full(context, STW_F32, &width, 1, 0, &state->taste) ||
                    stw_tensor_set_requires_grad(context, state->taste, 1) ||
                    stw_optimizer_create(context, &state->taste, 1, &options, &state->optimizer));
}

static void close_vectors(recommender* self) {
  const vector_state* state = self->state;
  stw_tensor_release(state->vectors);
  stw_tensor_release(state->added);
  stw_tensor_release(state->taste);
  stw_optimizer_release(state->optimizer);
}

/* Decodes an item's vector, as [1, width]. */
static bool look_up(recommender* self, item which, stw_tensor** out) {
  const vector_state* state = self->state;
  const bool is_added = which >= self->items.base_count;
  const int64_t one = 1, row = is_added ? which - self->items.base_count : which;
  stw_tensor** rows = temporary(&self->work);
  return stw_tensor_create(self->work.context, STW_I64, &one, 1, &row, rows) ||
         stw_embedding(self->work.context, is_added ? state->added : state->vectors, *rows, NULL,
                       out);
}

static bool search_table(recommender* self, const stw_tensor* table, item first, row_set seen,
                         ranking* list) {
  const vector_state* state = self->state;
  workspace* work = &self->work;
  stw_tensor **user = temporary(work), **excluded = temporary(work), **scores = temporary(work),
             **found = temporary(work);
  if (stw_add(work->context, state->start, state->taste, user) ||
      stw_tensor_borrow(work->context, STW_I32, &seen.count, 1, NULL, seen.rows, NULL, excluded) ||
      stw_search(work->context, table, *user, NULL, NULL, *excluded, NULL, list->k, NULL, scores,
                 found)) {
    return true;
  }
  const int64_t* rows = stw_tensor_data(*found);
  for (int i = 0; i < list->k && rows[i] >= 0; ++i) {
    offer(list, first + (item)rows[i], ((const float*)stw_tensor_data(*scores))[i]);
  }
  return false;
}

static const char* rank_vectors(recommender* self, ranking* list) {
  const vector_state* state = self->state;
  const catalog* items = &self->items;
  return finish(&self->work,
                search_table(self, state->vectors, 0, items->seen, list) ||
                    search_table(self, state->added, items->base_count, items->added_seen, list));
}

/* One step of gradient descent on the odds that the user picks this item out of some rivals, or
 * for a dislike a small step the other way. The seed follows the feedback, so that a restart
 * changes nothing. */
static const char* step_taste(recommender* self, item subject, verdict said) {
  const vector_state* state = self->state;
  workspace* work = &self->work;
  stw_context* context = work->context;
  const int64_t rivals = RIVALS, first = 0;
  stw_tensor **rows = temporary(work), **own = temporary(work), **others = temporary(work),
             **all = temporary(work), **user = temporary(work), **scores = temporary(work),
             **label = temporary(work), **loss = temporary(work), **factor = temporary(work);
  const bool failed =
      stw_context_set_seed(context, self->feedback_count) ||
      stw_random_integers(context, STW_I32, &rivals, 1, 0, self->items.base_count, rows) ||
      look_up(self, subject, own) || stw_embedding(context, state->vectors, *rows, NULL, others) ||
      stw_concat(context, (stw_tensor*[]){*own, *others}, 2, 0, all) ||
      stw_add(context, state->start, state->taste, user) ||
      stw_row_dots(context, *all, *user, scores) ||
      stw_tensor_create(context, STW_I64, NULL, 0, &first, label) ||
      stw_cross_entropy(context, *scores, *label, NULL, NULL, loss) ||
      stw_full(context, STW_F32, NULL, 0, said == LIKE ? 1 : -0.125, factor) ||
      stw_backward(context, *loss, *factor) || stw_optimizer_step(context, state->optimizer);
  if (failed) stw_clear_grad(context, state->taste);
  return finish(work, failed);
}

static const char* add_mean_vector(recommender* self, const item* similar, int count) {
  vector_state* state = self->state;
  workspace* work = &self->work;
  const int64_t live_bytes = stw_memory_count(STW_LIVE_BYTES);
  stw_tensor* vectors[MAX_SIMILAR];
  for (int i = 0; i < count; ++i) {
    stw_tensor** vector = temporary(work);
    if (look_up(self, similar[i], vector)) return finish(work, true);
    vectors[i] = *vector;
  }
  const int64_t first_axis = 0;
  stw_tensor **all = temporary(work), **mean = temporary(work), **grown = temporary(work);
  const bool failed =
      stw_stack(work->context, vectors, count, 0, all) ||
      stw_mean(work->context, *all, &first_axis, 1, NULL, mean) ||
      stw_add_rows(work->context, &state->added, mean, 1, NULL, NULL, NULL, NULL, grown);
  if (!failed) set_added(state, *grown);
  const char* problem = finish(work, failed);
  /* If the added items moved to a larger block, the cache would keep the old one for nothing. */
  if (stw_memory_count(STW_LIVE_BYTES) > live_bytes) stw_memory_trim();
  return problem;
}

static bool save_vectors(recommender* self, stw_archive* checkpoint) {
  const vector_state* state = self->state;
  return stw_archive_set_tensor(self->work.context, checkpoint, "taste", state->taste) ||
         stw_archive_set_tensor(self->work.context, checkpoint, "added.vectors", state->added);
}

static bool resume_vectors(recommender* self, const stw_archive* checkpoint) {
  vector_state* state = self->state;
  workspace* work = &self->work;
  const int64_t width = stw_tensor_size(state->start);
  const stw_tensor* taste = get_tensor(work, checkpoint, "taste");
  stw_tensor** values = temporary(work);
  set_added(state, get_tensor(work, checkpoint, "added.vectors"));
  return !is_finite_vector(taste, width) ||
         !is_table(state->added, self->items.added_count, width) ||
         stw_detach(work->context, state->taste, values) ||
         stw_copy_into(work->context, taste, *values);
}

const scorer vector_format_scorer = {.fingerprint_name = "start",
                                     .state_bytes = sizeof(vector_state),
                                     .open = open_vectors,
                                     .close = close_vectors,
                                     .rank = rank_vectors,
                                     .learn = step_taste,
                                     .add = add_mean_vector,
                                     .save = save_vectors,
                                     .resume = resume_vectors};
