/* Recommends items to one user, and learns from what that user says of them. A function that can
 * fail returns a message, valid until the next call, and null on success.
 *
 *   recommender_open(&self, context, model);
 *   recommender_learn(&self, recommender_find(&self, "318"), LIKE);
 *   recommender_top(&self, 10, best, &count);
 */
#ifndef EDGE_RECOMMENDER_H
#define EDGE_RECOMMENDER_H

#include "shelf.h"

enum { MOST_TOP = 100, MOST_SIMILAR = 8, MOST_ADDED = 10000, MOST_TEMPORARIES = 24 };

typedef enum verdict { LIKE, DISLIKE, SKIP } verdict;

typedef struct item {
  shelf* shelf; /* null for no item */
  int64_t row;
  float score; /* only in a list of the best */
} item;

typedef struct recommender {
  stw_context* context;
  shelf base;        /* the model's items, which are never written */
  shelf added;       /* those that came later */
  char* added_ids;   /* which `added.ids` borrows: room for them all, so that they never move */
  stw_tensor* start; /* [width]: the vector of a user of whom nothing is known */
  stw_tensor* taste; /* [width]: how this user differs, and all that is learned */
  stw_optimizer* optimizer;
  int64_t feedback_count;
  stw_tensor* temporaries[MOST_TEMPORARIES];
  int temporary_count;
} recommender;

/* recommender.c */

item recommender_find(recommender* self, const char* id);
/* The best `k` <= MOST_TOP unseen items, best first. `count` is less if no more are left. */
const char* recommender_top(recommender* self, int k, item* best, int* count);
/* Any verdict makes the item seen. */
const char* recommender_learn(recommender* self, item subject, verdict said);
/* A new item, which resembles from 1 to MOST_SIMILAR others. */
const char* recommender_add(recommender* self, const char* id, const item* similar, int count);

/* storage.c */

/* Starts with a new user. Close it after a failure too. */
const char* recommender_open(recommender* self, stw_context* context, const stw_archive* model);
void recommender_close(recommender* self);
/* Writes the user's taste, seen items and added items, atomically. */
const char* recommender_save(recommender* self, const char* path);
/* Takes them up again, straight after opening. */
const char* recommender_resume(recommender* self, const char* path);

/* For both files. The first `count` of `added_ids`, as a tensor. True if that failed. */
bool borrow_added_ids(recommender* self, int64_t count, stw_tensor** out);
/* Makes `held` a new reference to `next`. */
void replace(stw_tensor** held, stw_tensor* next);
/* A slot for a tensor that lives until `finish`. */
stw_tensor** temporary(recommender* self);
/* Releases the temporaries, and gives the library's message if a call `failed`. */
const char* finish(recommender* self, bool failed);

#endif
