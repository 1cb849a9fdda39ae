#include "catalog.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_ITEMS = 1 << 27, MAX_TEXT_BYTES = 4096 };

static bool are_texts(const stw_tensor* texts, int64_t min_rows, int64_t max_rows) {
  const int64_t* shape = stw_tensor_shape(texts);
  return stw_tensor_dtype(texts) == STW_U8 && stw_tensor_ndim(texts) == 2 && shape[0] >= min_rows &&
         shape[0] <= max_rows && shape[1] <= MAX_TEXT_BYTES &&
         (stw_tensor_size(texts) <= shape[0] || stw_tensor_strides(texts)[1] == 1);
}

static text_table table_of(stw_tensor* texts) {
  return (text_table){texts, stw_tensor_data(texts), (size_t)stw_tensor_extent(texts, 1)};
}

const char* catalog_open(catalog* self, stw_context* context, const stw_archive* model) {
  stw_tensor *ids = NULL, *titles = NULL;
  stw_archive_tensor(context, model, "ids", &ids);
  stw_archive_tensor(context, model, "titles", &titles);
  *self = (catalog){.ids = table_of(ids), .titles = table_of(titles)};
  if (!ids) return "the file holds no recommender from edge-trainer";
  const int64_t count = stw_tensor_extent(ids, 0);
  if (!are_texts(ids, 1, MAX_ITEMS) || (titles && !are_texts(titles, count, count))) {
    return "its tensors do not fit together";
  }
  self->base_count = (int32_t)count;
  /* The system backs only the pages that come into use. */
  self->seen.rows = malloc((size_t)count * sizeof(int32_t));
  self->added_seen.rows = malloc(MAX_ADDED * sizeof(int32_t));
  self->added_ids = malloc(MAX_ADDED * sizeof *self->added_ids);
  return self->seen.rows && self->added_seen.rows && self->added_ids ? NULL : "out of memory";
}

void catalog_close(catalog* self) {
  stw_tensor_release(self->ids.tensor);
  stw_tensor_release(self->titles.tensor);
  free(self->added_ids);
  free(self->seen.rows);
  free(self->added_seen.rows);
}

static text unpadded(const char* bytes, size_t width) {
  const char* end = memchr(bytes, 0, width);
  return (text){bytes, end ? (size_t)(end - bytes) : width};
}

static text text_in(text_table texts, item row) {
  return texts.width > 0 ? unpadded(texts.bytes + row * texts.width, texts.width) : text_of("");
}

text catalog_id(const catalog* self, item which) {
  if (which < self->base_count) return text_in(self->ids, which);
  return unpadded(self->added_ids[which - self->base_count], MAX_ID_BYTES);
}

text catalog_title(const catalog* self, item which) {
  return which < self->base_count ? text_in(self->titles, which) : text_of("");
}

static int compare(text left, text right) {
  const int order =
      memcmp(left.bytes, right.bytes, left.size < right.size ? left.size : right.size);
  return order != 0 ? order : (int)left.size - (int)right.size;
}

item catalog_find(const catalog* self, text id) {
  for (item low = 0, high = self->base_count; low < high;) {
    const item middle = low + (high - low) / 2;
    const int order = compare(id, catalog_id(self, middle));
    if (order == 0) return middle;
    if (order < 0) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  for (item added = self->base_count; added < self->base_count + self->added_count; ++added) {
    if (compare(id, catalog_id(self, added)) == 0) return added;
  }
  return NO_ITEM;
}

void catalog_add(catalog* self, const char* id) {
  char padded[MAX_ID_BYTES + 1] = {0};
  memcpy(padded, id, strlen(id) + 1);
  memcpy(self->added_ids[self->added_count++], padded, MAX_ID_BYTES);
}

void catalog_mark_seen(catalog* self, item which) {
  const bool is_added = which >= self->base_count;
  row_set* seen = is_added ? &self->added_seen : &self->seen;
  const int32_t row = is_added ? which - self->base_count : which;
  for (int64_t i = 0; i < seen->count; ++i) {
    if (seen->rows[i] == row) return;
  }
  seen->rows[seen->count++] = row;
}

bool catalog_save(const catalog* self, workspace* work, stw_archive* checkpoint) {
  const int64_t shape[] = {self->added_count, MAX_ID_BYTES};
  stw_tensor** ids = temporary(work);
  return stw_tensor_borrow(work->context, STW_U8, shape, 2, NULL, self->added_ids, NULL, ids) ||
         stw_archive_set_tensor(work->context, checkpoint, "added.ids", *ids) ||
         put_vector(work, checkpoint, "seen", STW_I32, self->seen.rows, self->seen.count) ||
         put_vector(work, checkpoint, "added.seen", STW_I32, self->added_seen.rows,
                    self->added_seen.count);
}

/* False unless the rows differ and are below `limit`. */
static bool restore_rows(row_set* set, const stw_tensor* saved, int32_t limit) {
  if (!is_vector(saved, STW_I32, ANY_SIZE)) return false;
  bool* marks = calloc((size_t)limit + 1, sizeof *marks);
  const int32_t* rows = stw_tensor_data(saved);
  for (int64_t i = 0; marks && i < stw_tensor_size(saved); ++i) {
    if (rows[i] < 0 || rows[i] >= limit || marks[rows[i]]) break;
    marks[rows[i]] = true;
    set->rows[set->count++] = rows[i];
  }
  free(marks);
  return set->count == stw_tensor_size(saved);
}

bool catalog_resume(catalog* self, workspace* work, const stw_archive* checkpoint) {
  const stw_tensor* ids = get_tensor(work, checkpoint, "added.ids");
  if (!are_texts(ids, 0, MAX_ADDED) || stw_tensor_shape(ids)[1] != MAX_ID_BYTES) return true;
  self->added_count = (int32_t)stw_tensor_shape(ids)[0];
  return stw_tensor_read(work->context, ids, STW_U8, self->added_ids, stw_tensor_size(ids)) ||
         !restore_rows(&self->seen, get_tensor(work, checkpoint, "seen"), self->base_count) ||
         !restore_rows(&self->added_seen, get_tensor(work, checkpoint, "added.seen"),
                       self->added_count);
}
