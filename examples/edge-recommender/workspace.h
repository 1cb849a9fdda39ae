/* Holds the tensors of one command, so that a chain of calls needs no cleanup of its own.
 *
 *   stw_tensor** sum = temporary(work);
 *   return finish(work, stw_add(work->context, a, b, sum) || ...);
 */
#ifndef EDGE_WORKSPACE_H
#define EDGE_WORKSPACE_H

#include <stdbool.h>
#include <strewn/strewn.h>

enum { MAX_TEMPORARIES = 24, ANY_SIZE = -1 };

typedef struct workspace {
  stw_context* context;
  stw_tensor* temporaries[MAX_TEMPORARIES];
  int count;
} workspace;

/* A slot for a tensor that lives until `finish`. */
stw_tensor** temporary(workspace* self);
/* Releases the temporaries, and gives the library's message if a call `failed`. */
const char* finish(workspace* self, bool failed);

/* An archive's tensor, as a temporary. Null if there is none, which passes no check of its type. */
stw_tensor* get_tensor(workspace* self, const stw_archive* archive, const char* name);
/* True if that failed. */
bool put_vector(workspace* self, stw_archive* archive, const char* name, stw_dtype dtype,
                const void* values, int64_t size);
bool is_vector(const stw_tensor* tensor, stw_dtype dtype, int64_t size);

#endif
