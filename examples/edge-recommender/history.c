#include "history.h"

#include <string.h>

/* Of a like's or a dislike's weight, with each later one. Five outweigh all that came before. */
static const float fading = 0.85F;

void history_note(history* self, item subject, verdict said) {
  if (self->recent_count < MAX_RECENT) ++self->recent_count;
  memmove(self->recent + 1, self->recent, (size_t)(self->recent_count - 1) * sizeof(feedback));
  self->recent[0] = (feedback){subject, said};
}

void history_set_similar(history* self, int32_t added_row, const item* similar, int count) {
  for (int i = 0; i < MAX_SIMILAR; ++i) {
    self->similar[added_row][i] = i < count ? similar[i] : NO_ITEM;
  }
}

int history_count_similar(const history* self, int32_t added_row) {
  int count = 0;
  while (count < MAX_SIMILAR && self->similar[added_row][count] != NO_ITEM) ++count;
  return count;
}

static void weigh(history* self, const catalog* items, item which, float weight, item_list* out) {
  if (which < items->base_count) {
    append(out, which, weight);
  } else {
    self->added_weights[which - items->base_count] += weight;
  }
}

static void reverse(item_list list) {
  for (int64_t low = 0, high = list.count - 1; low < high; ++low, --high) {
    const scored kept = list.at[low];
    list.at[low] = list.at[high];
    list.at[high] = kept;
  }
}

float history_recall(history* self, const catalog* items, verdict said, item_list* out) {
  out->count = 0;
  memset(self->added_weights, 0, (size_t)items->added_count * sizeof(float));
  float weight = 1, total = 0;
  for (int age = 0; age < self->recent_count; ++age, weight *= fading) {
    if (self->recent[age].said != (int32_t)said) continue;
    weigh(self, items, self->recent[age].subject, weight, out);
    total += weight;
  }
  /* Backwards, since an item passes its weight only to earlier ones. */
  for (int32_t row = items->added_count - 1; row >= 0; --row) {
    const int count = self->added_weights[row] > 0 ? history_count_similar(self, row) : 0;
    for (int i = 0; i < count; ++i) {
      weigh(self, items, self->similar[row][i], self->added_weights[row] / (float)count, out);
    }
  }
  reverse(*out);
  return total * (1 - fading);
}

bool history_save(const history* self, const catalog* items, workspace* work,
                  stw_archive* checkpoint) {
  return put_vector(work, checkpoint, "recent", STW_I32, self->recent, 2 * self->recent_count) ||
         put_vector(work, checkpoint, "added.similar", STW_I32, self->similar,
                    MAX_SIMILAR * items->added_count);
}

static bool is_valid(const history* self, const catalog* items) {
  for (const feedback* one = self->recent; one < self->recent + self->recent_count; ++one) {
    if (one->subject < 0 || one->subject >= items->base_count + items->added_count) return false;
    if (one->said != LIKE && one->said != DISLIKE) return false;
  }
  for (int32_t row = 0; row < items->added_count; ++row) {
    for (int i = 0; i < MAX_SIMILAR; ++i) {
      const item other = self->similar[row][i];
      if (other < (i == 0 ? 0 : NO_ITEM) || other >= items->base_count + row) return false;
    }
  }
  return true;
}

bool history_resume(history* self, const catalog* items, workspace* work,
                    const stw_archive* checkpoint) {
  const stw_tensor *recent = get_tensor(work, checkpoint, "recent"),
                   *similar = get_tensor(work, checkpoint, "added.similar");
  const int64_t count = stw_tensor_size(recent) / 2;
  if (count > MAX_RECENT || !is_vector(recent, STW_I32, 2 * count) ||
      !is_vector(similar, STW_I32, MAX_SIMILAR * items->added_count)) {
    return true;
  }
  self->recent_count = (int)count;
  return stw_tensor_read(work->context, recent, STW_I32, self->recent, 2 * count) ||
         stw_tensor_read(work->context, similar, STW_I32, self->similar,
                         stw_tensor_size(similar)) ||
         !is_valid(self, items);
}
