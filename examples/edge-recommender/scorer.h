/* What differs between the two formats of a model file. A call that fails changes nothing. */
#ifndef EDGE_SCORER_H
#define EDGE_SCORER_H

#include "recommender.h"

typedef struct scorer {
  const char* fingerprint_name; /* of a tensor that tells one model from another */
  size_t state_bytes;           /* of the recommender's `state`, which starts as zeros */
  const char* (*open)(recommender* self, const stw_archive* model);
  void (*close)(recommender* self);
  /* Offers the best unseen items to the list. */
  const char* (*rank)(recommender* self, ranking* list);
  /* From a like or a dislike. */
  const char* (*learn)(recommender* self, item subject, verdict said);
  /* Before the catalog gets the item. */
  const char* (*add)(recommender* self, const item* similar, int count);
  /* After the catalog's part of a checkpoint. Both are true if they failed. */
  bool (*save)(recommender* self, stw_archive* checkpoint);
  bool (*resume)(recommender* self, const stw_archive* checkpoint);
} scorer;

extern const scorer model_scorer;         /* model.c */
extern const scorer vector_format_scorer; /* vector_format.c */

/* Keeps the item if it is among the best `k` so far. Of equal scores, the earlier stays ahead. */
void offer(ranking* list, item which, float score);

#endif
