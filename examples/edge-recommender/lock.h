/* Gives a checkpoint to one process at a time, since each save would erase another's feedback. The
 * lock is on the file CHECKPOINT.strewn-lock, and ends with its process. */
#ifndef EDGE_LOCK_H
#define EDGE_LOCK_H

#include <stdio.h>

typedef struct checkpoint_lock {
  int descriptor;
  char path[FILENAME_MAX];
} checkpoint_lock;

/* Returns a message, or null on success. Release it after a failure too. */
const char* lock_take(checkpoint_lock* self, const char* checkpoint);
void lock_release(checkpoint_lock* self);

#endif
