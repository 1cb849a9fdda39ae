/* What the user said lately, and what the added items resemble: all that the library's Recommender
 * needs to be told, in terms of the items that it has. */
#ifndef EDGE_HISTORY_H
#define EDGE_HISTORY_H

#include "recommender.h"

enum {
  MAX_RECENT = 32, /* older feedback would weigh under 1% of the latest */
  MAX_RECALLED = MAX_RECENT + MAX_ADDED * MAX_SIMILAR
};

typedef struct feedback {
  item subject;
  int32_t said;
} feedback;

typedef struct history {
  feedback recent[MAX_RECENT]; /* the latest first */
  int recent_count;
  item similar[MAX_ADDED][MAX_SIMILAR]; /* of each added item: earlier items, then NO_ITEM */
  float added_weights[MAX_ADDED];       /* room for `history_recall` */
} history;

/* Items, each with a weight or a score. */
typedef struct item_list {
  scored* at;
  int64_t count;
} item_list;

static inline void append(item_list* list, item which, float value) {
  list->at[list->count++] = (scored){which, value};
}

void history_note(history* self, item subject, verdict said);
void history_set_similar(history* self, int32_t added_row, const item* similar, int count);
int history_count_similar(const history* self, int32_t added_row);

/* Lists the recent likes, or dislikes, oldest first and with weights that fade with age. An added
 * item shares its weight among its similar ones. Gives their share of all the weight that feedback
 * can have. */
float history_recall(history* self, const catalog* items, verdict said, item_list* out);

/* To and from a checkpoint. Both are true if they failed. */
bool history_save(const history* self, const catalog* items, workspace* work,
                  stw_archive* checkpoint);
bool history_resume(history* self, const catalog* items, workspace* work,
                    const stw_archive* checkpoint);

#endif
