#include "shelf.h"

#include <stdlib.h>
#include <string.h>

static text row_of(const stw_tensor* texts, int64_t row) {
  if (stw_tensor_size(texts) == 0) return (text){0, ""};
  const int64_t bytes = stw_tensor_shape(texts)[1];
  return (text){(int)bytes, (const char*)stw_tensor_data(texts) + row * bytes};
}

int64_t shelf_size(const shelf* self) { return stw_tensor_shape(self->vectors)[0]; }
text shelf_id(const shelf* self, int64_t row) { return row_of(self->ids, row); }
text shelf_title(const shelf* self, int64_t row) { return row_of(self->titles, row); }

/* A key map of a million ids would take over 24 MB. Bisecting the mapped file takes none. */
int64_t shelf_find(const shelf* self, const char* id) {
  if ((int64_t)strlen(id) > stw_tensor_shape(self->ids)[1]) return -1;
  for (int64_t low = 0, high = shelf_size(self); low < high;) {
    const int64_t row = self->sorted ? low + (high - low) / 2 : low;
    const text own = shelf_id(self, row);
    const int order = strncmp(id, own.bytes, (size_t)own.most_bytes);
    if (order == 0) return row;
    if (order < 0 && self->sorted) {
      high = row;
    } else {
      low = row + 1;
    }
  }
  return -1;
}

void shelf_mark_seen(shelf* self, int64_t row) {
  for (int64_t i = 0; i < self->seen_count; ++i) {
    if (self->seen[i] == row) return;
  }
  self->seen[self->seen_count++] = (int32_t)row;
}

void shelf_release(shelf* self) {
  stw_tensor_release(self->vectors);
  stw_tensor_release(self->ids);
  stw_tensor_release(self->titles);
  free(self->seen);
}
