#include "recommender.h"

#include <stdlib.h>
#include <string.h>

#include "scorer.h"

const char* recommender_open(recommender* self, stw_context* context, const stw_archive* model) {
  *self = (recommender){.work.context = context};
  const char* problem = catalog_open(&self->items, context, model);
  if (problem) return problem;
  self->scorer = get_tensor(&self->work, model, "start") ? &vector_format_scorer : &model_scorer;
  self->state = calloc(1, self->scorer->state_bytes);
  if (!self->state) return "out of memory";
  if (stw_archive_tensor(context, model, self->scorer->fingerprint_name, &self->fingerprint)) {
    return "the file holds no recommender from edge-trainer";
  }
  return self->scorer->open(self, model);
}

void recommender_close(recommender* self) {
  finish(&self->work, false);
  if (self->state) self->scorer->close(self);
  free(self->state);
  stw_tensor_release(self->fingerprint);
  catalog_close(&self->items);
}

void offer(ranking* list, item which, float score) {
  scored* best = list->best;
  int place = list->count;
  while (place > 0 && best[place - 1].score < score) --place;
  if (place == list->k) return;
  if (list->count < list->k) ++list->count;
  memmove(best + place + 1, best + place, (size_t)(list->count - 1 - place) * sizeof *best);
  best[place] = (scored){which, score};
}

const char* recommender_top(recommender* self, int k, ranking* list) {
  list->k = k;
  list->count = 0;
  return self->scorer->rank(self, list);
}

const char* recommender_learn(recommender* self, item subject, verdict said) {
  const char* problem = said == SKIP ? NULL : self->scorer->learn(self, subject, said);
  if (problem) return problem;
  catalog_mark_seen(&self->items, subject);
  ++self->feedback_count;
  return NULL;
}

const char* recommender_add(recommender* self, const char* id, const item* similar, int count) {
  if (strlen(id) > MAX_ID_BYTES) return "an id has at most 128 bytes";
  if (catalog_find(&self->items, text_of(id)) != NO_ITEM) return "an item has that id already";
  if (self->items.added_count == MAX_ADDED) return "10000 items were added: train a new model";
  const char* problem = self->scorer->add(self, similar, count);
  if (!problem) catalog_add(&self->items, id);
  return problem;
}

const char* recommender_save(recommender* self, const char* path) {
  workspace* work = &self->work;
  stw_archive* checkpoint = NULL;
  const bool failed =
      stw_archive_create(work->context, &checkpoint) ||
      stw_archive_set_tensor(work->context, checkpoint, self->scorer->fingerprint_name,
                             self->fingerprint) ||
      put_vector(work, checkpoint, "feedback_count", STW_I64, &self->feedback_count, 1) ||
      catalog_save(&self->items, work, checkpoint) || self->scorer->save(self, checkpoint) ||
      stw_archive_save(work->context, checkpoint, path);
  stw_archive_release(checkpoint);
  return finish(work, failed);
}

static const char* restore(recommender* self, const stw_archive* checkpoint) {
  const char* damaged = "the file is damaged, or of another kind";
  workspace* work = &self->work;
  const stw_tensor* count = get_tensor(work, checkpoint, "feedback_count");
  if (!is_vector(count, STW_I64, 1)) return damaged;
  self->feedback_count = *(const int64_t*)stw_tensor_data(count);

  const stw_tensor *own = self->fingerprint,
                   *saved = get_tensor(work, checkpoint, self->scorer->fingerprint_name);
  const size_t bytes = (size_t)(stw_tensor_size(own) * stw_dtype_size(stw_tensor_dtype(own)));
  if (!is_vector(saved, stw_tensor_dtype(own), stw_tensor_size(own)) ||
      memcmp(stw_tensor_data(saved), stw_tensor_data(own), bytes) != 0) {
    return "it belongs to another model";
  }
  const bool failed =
      catalog_resume(&self->items, work, checkpoint) || self->scorer->resume(self, checkpoint);
  return failed ? damaged : NULL;
}

const char* recommender_resume(recommender* self, const char* path) {
  stw_archive* checkpoint = NULL;
  if (stw_archive_load(self->work.context, path, &checkpoint)) return finish(&self->work, true);
  const char* problem = restore(self, checkpoint);
  finish(&self->work, false);
  stw_archive_release(checkpoint);
  stw_memory_trim(); /* or the cache would keep the file's copy of the ids */
  return problem;
}
