/* The model's file and the user's checkpoint. README.md lists their tensors. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "recommender.h"

enum { ANY = -1, MOST_TEXT_BYTES = 4096 };

static bool is_vector(const stw_tensor* tensor, stw_dtype dtype, int64_t size) {
  return stw_tensor_dtype(tensor) == dtype && stw_tensor_ndim(tensor) == 1 &&
         (size == ANY || stw_tensor_size(tensor) == size);
}

static bool is_finite(const stw_tensor* vector) {
  const float* values = stw_tensor_data(vector);
  for (int64_t i = 0; i < stw_tensor_size(vector); ++i) {
    if (!isfinite(values[i])) return false;
  }
  return true;
}

static bool are_vectors(const stw_tensor* table, int64_t width, int64_t most_rows) {
  if (stw_tensor_ndim(table) != 2 || stw_tensor_shape(table)[0] > most_rows) return false;
  return stw_tensor_dtype(table) == STW_F32 ? stw_tensor_shape(table)[1] == width
                                            : stw_tensor_quantized_width(table) == width;
}

static bool are_texts(const stw_tensor* texts, const shelf* of) {
  const int64_t* shape = stw_tensor_shape(texts);
  return stw_tensor_dtype(texts) == STW_U8 && stw_tensor_ndim(texts) == 2 &&
         shape[0] == shelf_size(of) && shape[1] <= MOST_TEXT_BYTES &&
         (stw_tensor_size(texts) <= shape[0] || stw_tensor_strides(texts)[1] == 1);
}

static const char* read_model(recommender* self, const stw_archive* model) {
  shelf* base = &self->base;
  stw_archive_tensor(self->context, model, "titles", &base->titles); /* it may have none */
  if (stw_archive_tensor(self->context, model, "vectors", &base->vectors) ||
      stw_archive_tensor(self->context, model, "ids", &base->ids) ||
      stw_archive_tensor(self->context, model, "start", &self->start)) {
    return "the file holds no recommender";
  }
  const int64_t width = stw_tensor_size(self->start);
  const bool fits = is_vector(self->start, STW_F32, ANY) && width > 0 && is_finite(self->start) &&
                    are_vectors(base->vectors, width, INT32_MAX / sizeof *base->seen) &&
                    shelf_size(base) > 0 && are_texts(base->ids, base) &&
                    (!base->titles || are_texts(base->titles, base));
  return fits ? NULL : "its tensors do not fit together";
}

const char* recommender_open(recommender* self, stw_context* context, const stw_archive* model) {
  *self = (recommender){.context = context, .base.sorted = true};
  const char* problem = read_model(self, model);
  if (problem) return problem;

  /* The system backs only the pages that come into use. */
  self->base.seen = malloc((size_t)shelf_size(&self->base) * sizeof *self->base.seen);
  self->added.seen = malloc(MOST_ADDED * sizeof *self->added.seen);
  self->added_ids = malloc((size_t)MOST_ADDED * MOST_ID_BYTES);
  if (!self->base.seen || !self->added.seen || !self->added_ids) return "out of memory";

  /* The decay lets old feedback fade, so that the list follows a change of mood. */
  stw_optimizer_options options;
  stw_optimizer_options_init(&options, sizeof options, STW_SGD);
  options.learning_rate = 0.3;
  options.weight_decay = 0.2;
  const int64_t width = stw_tensor_size(self->start);
  stw_tensor** no_rows = temporary(self);
  return finish(self,
                stw_full(context, STW_F32, (int64_t[]){0, width}, 2, 0, no_rows) ||
                    stw_quantize_rows(context, *no_rows, 8, &self->added.vectors) ||
                    borrow_added_ids(self, 0, &self->added.ids) ||
                    stw_full(context, STW_F32, &width, 1, 0, &self->taste) ||
                    stw_tensor_set_requires_grad(context, self->taste, 1) ||
                    stw_optimizer_create(context, &self->taste, 1, &options, &self->optimizer));
}

void recommender_close(recommender* self) {
  finish(self, false);
  shelf_release(&self->base);
  shelf_release(&self->added);
  free(self->added_ids);
  stw_tensor_release(self->start);
  stw_tensor_release(self->taste);
  stw_optimizer_release(self->optimizer);
}

static bool put_array(recommender* self, stw_archive* state, const char* name, stw_dtype dtype,
                      const void* values, int64_t count) {
  stw_tensor** array = temporary(self);
  return stw_tensor_borrow(self->context, dtype, &count, 1, NULL, values, NULL, array) ||
         stw_archive_set_tensor(self->context, state, name, *array);
}

const char* recommender_save(recommender* self, const char* path) {
  stw_context* context = self->context;
  const shelf *base = &self->base, *added = &self->added;
  stw_archive* state = NULL;
  const bool failed =
      stw_archive_create(context, &state) ||
      stw_archive_set_tensor(context, state, "start", self->start) ||
      stw_archive_set_tensor(context, state, "taste", self->taste) ||
      stw_archive_set_tensor(context, state, "added.vectors", added->vectors) ||
      stw_archive_set_tensor(context, state, "added.ids", added->ids) ||
      put_array(self, state, "added.seen", STW_I32, added->seen, added->seen_count) ||
      put_array(self, state, "seen", STW_I32, base->seen, base->seen_count) ||
      put_array(self, state, "feedback_count", STW_I64, &self->feedback_count, 1) ||
      stw_archive_save(context, state, path);
  stw_archive_release(state);
  return finish(self, failed);
}

/* Null if there is none, which fits no check. */
static stw_tensor* get(recommender* self, const stw_archive* state, const char* name) {
  stw_tensor** slot = temporary(self);
  stw_archive_tensor(self->context, state, name, slot);
  return *slot;
}

static bool are_added_ids(const stw_tensor* ids, const shelf* of) {
  return are_texts(ids, of) && stw_tensor_shape(ids)[1] == MOST_ID_BYTES;
}

static bool restore_seen(shelf* on, const stw_tensor* seen) {
  if (!is_vector(seen, STW_I32, ANY)) return false;
  bool* marks = calloc((size_t)shelf_size(on) + 1, sizeof *marks);
  const int32_t* rows = stw_tensor_data(seen);
  for (int64_t i = 0; marks && i < stw_tensor_size(seen); ++i) {
    if (rows[i] < 0 || rows[i] >= shelf_size(on) || marks[rows[i]]) break;
    marks[rows[i]] = true;
    on->seen[on->seen_count++] = rows[i];
  }
  free(marks);
  return on->seen_count == stw_tensor_size(seen);
}

static const char* restore(recommender* self, const stw_archive* state) {
  const char* damaged = "the file is damaged, or of another kind";
  const int64_t width = stw_tensor_size(self->start);
  const stw_tensor *start = get(self, state, "start"), *taste = get(self, state, "taste"),
                   *count = get(self, state, "feedback_count");
  if (!start || !taste) return damaged;
  /* Each training gives its own `start`, which so tells models apart. */
  if (!is_vector(start, STW_F32, width) ||
      memcmp(stw_tensor_data(start), stw_tensor_data(self->start), width * sizeof(float)) != 0) {
    return "it belongs to another model";
  }
  shelf* added = &self->added;
  replace(&added->vectors, get(self, state, "added.vectors"));
  const stw_tensor* ids = get(self, state, "added.ids");
  if (!is_vector(taste, STW_F32, width) || !is_finite(taste) || !is_vector(count, STW_I64, 1) ||
      !are_vectors(added->vectors, width, MOST_ADDED) || !are_added_ids(ids, added) ||
      !restore_seen(&self->base, get(self, state, "seen")) ||
      !restore_seen(added, get(self, state, "added.seen"))) {
    return damaged;
  }
  self->feedback_count = *(const int64_t*)stw_tensor_data(count);
  stw_tensor **values = temporary(self), **own_ids = temporary(self);
  if (stw_tensor_read(self->context, ids, STW_U8, self->added_ids, stw_tensor_size(ids)) ||
      borrow_added_ids(self, shelf_size(added), own_ids) ||
      stw_detach(self->context, self->taste, values) ||
      stw_copy_into(self->context, taste, *values)) {
    return finish(self, true);
  }
  replace(&added->ids, *own_ids);
  return finish(self, false);
}

const char* recommender_resume(recommender* self, const char* path) {
  stw_archive* state = NULL;
  if (stw_archive_load(self->context, path, &state)) return finish(self, true);
  const char* problem = restore(self, state);
  stw_archive_release(state);
  stw_memory_trim(); /* or the cache would keep the file's copy of the ids */
  return problem;
}
