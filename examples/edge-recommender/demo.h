/* A made-up shelf of songs, and a made-up listener who likes two of its genres. */
#ifndef EDGE_DEMO_H
#define EDGE_DEMO_H

#include "recommender.h"

/* Returns a message, or null. */
const char* write_demo_model(stw_context* context, const char* path);
/* Plays the best song again and again, with the listener's verdict on each. */
const char* play_demo(recommender* self);

#endif
