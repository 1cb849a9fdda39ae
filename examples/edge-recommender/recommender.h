/* Recommends items to one user, and learns from what that user says of them. A function that can
 * fail returns a message, valid until the next call, and null on success.
 *
 *   recommender_open(&self, context, model);
 *   recommender_learn(&self, catalog_find(&self.items, text_of("318")), LIKE);
 *   recommender_top(&self, 10, &list);
 */
#ifndef EDGE_RECOMMENDER_H
#define EDGE_RECOMMENDER_H

#include "catalog.h"

enum { MAX_TOP = 100, MAX_SIMILAR = 8 };

typedef enum verdict { LIKE, DISLIKE, SKIP } verdict;

typedef struct scored {
  item which;
  float score;
} scored;

typedef struct ranking {
  int k, count;
  scored best[MAX_TOP]; /* best first */
} ranking;

typedef struct recommender {
  workspace work;
  catalog items;
  int64_t feedback_count;
  const struct scorer* scorer; /* for the model's file format */
  void* state;                 /* the scorer's */
  stw_tensor* fingerprint;     /* the model's, which its checkpoints repeat */
} recommender;

/* Starts with a new user. Close it after a failure too. */
const char* recommender_open(recommender* self, stw_context* context, const stw_archive* model);
void recommender_close(recommender* self);

/* The best `k` <= MAX_TOP unseen items, or as many as are left. */
const char* recommender_top(recommender* self, int k, ranking* list);
/* Any verdict makes the item seen. */
const char* recommender_learn(recommender* self, item subject, verdict said);
/* A new item, which resembles from 1 to MAX_SIMILAR others. */
const char* recommender_add(recommender* self, const char* id, const item* similar, int count);

/* Writes the user's checkpoint, atomically. */
const char* recommender_save(recommender* self, const char* path);
/* Takes it up again, straight after opening. */
const char* recommender_resume(recommender* self, const char* path);

#endif
