/* A table of items, and which of them the user has seen. */
#ifndef EDGE_SHELF_H
#define EDGE_SHELF_H

#include <stdbool.h>
#include <strewn/strewn.h>

enum { MOST_ID_BYTES = 128 };

typedef struct shelf {
  stw_tensor* vectors; /* [items, width]: quantised, or f32 */
  stw_tensor* ids;     /* u8 [items, bytes]: text, padded with zeros */
  stw_tensor* titles;  /* likewise, or null */
  bool sorted;         /* whether the ids rise */
  int32_t* seen;       /* rows, with room for all that the shelf can ever have */
  int64_t seen_count;
} shelf;

/* It ends at a zero byte, or after `most_bytes`. */
typedef struct text {
  int most_bytes;
  const char* bytes;
} text;

int64_t shelf_size(const shelf* self);
text shelf_id(const shelf* self, int64_t row);
text shelf_title(const shelf* self, int64_t row);
/* The row of an id, or -1. */
int64_t shelf_find(const shelf* self, const char* id);
void shelf_mark_seen(shelf* self, int64_t row);
void shelf_release(shelf* self);

#endif
