/* The line protocol, which README.md describes. */
#ifndef EDGE_COMMANDS_H
#define EDGE_COMMANDS_H

#include "recommender.h"

/* Answers standard input to its end, and writes a checkpoint after every `save_every` changes.
 * Says whether all commands worked. */
bool serve(recommender* self, const char* checkpoint, long save_every);

/* Prints the best `k` items, one on a line. */
const char* print_top(recommender* self, int k);

/* The number from 1 to `most` that the text holds, or 0. */
long parse_count(const char* digits, long most);

#endif
