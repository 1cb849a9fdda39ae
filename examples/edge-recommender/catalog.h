/* The items' ids and titles, and which of them the user has seen. */
#ifndef EDGE_CATALOG_H
#define EDGE_CATALOG_H

#include <string.h>

#include "workspace.h"

enum { MAX_ID_BYTES = 128, MAX_ADDED = 10000, NO_ITEM = -1 };

/* The model's items are numbered by their rows, and the added ones follow. */
typedef int32_t item;

typedef struct row_set {
  int32_t* rows; /* with room for all that it can ever have */
  int64_t count;
} row_set;

/* A u8 tensor with a text in each row, padded with zeros. */
typedef struct text_table {
  stw_tensor* tensor;
  const char* bytes;
  size_t width;
} text_table;

typedef struct catalog {
  text_table ids;    /* rising */
  text_table titles; /* of no width, if the model has none */
  char (*added_ids)[MAX_ID_BYTES];
  int32_t base_count, added_count;
  row_set seen, added_seen; /* rows of `ids`, and of `added_ids` */
} catalog;

typedef struct text {
  const char* bytes;
  size_t size;
} text;

static inline text text_of(const char* string) { return (text){string, strlen(string)}; }

/* Returns a message, or null. Close it after a failure too. */
const char* catalog_open(catalog* self, stw_context* context, const stw_archive* model);
void catalog_close(catalog* self);

text catalog_id(const catalog* self, item which);
text catalog_title(const catalog* self, item which);
item catalog_find(const catalog* self, text id);
void catalog_add(catalog* self, const char* id);
void catalog_mark_seen(catalog* self, item which);

/* The added and the seen items, to and from a checkpoint. Both are true if they failed. */
bool catalog_save(const catalog* self, workspace* work, stw_archive* checkpoint);
bool catalog_resume(catalog* self, workspace* work, const stw_archive* checkpoint);

#endif
