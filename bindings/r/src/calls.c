/* The life of one call: its context, its temporaries, and its draw from R's random numbers. */
#include "shim.h"

typedef struct {
  void* object;
  Kind kind;
} Temporary;

stw_context* context;
stw_context* plain_context;
const char* current_function = "";

static Temporary* temporaries;
static size_t temporary_count, temporary_capacity;
/* Those below belong to a call that waits for the collector, whose finalizers may call in. */
static size_t first_temporary;

static bool seed_is_pinned;
static int64_t drawn_seed;

void init_calls(void) {
  if (stw_context_create(&context) != STW_OK || stw_context_create(&plain_context) != STW_OK) {
    Rf_error("there is no memory for a context");
  }
  stw_context_set_index_base(context, 1);
}

SEXP end_call(SEXP result) {
  while (temporary_count > first_temporary) {
    const Temporary last = temporaries[--temporary_count];
    release_object(last.object, last.kind);
  }
  return result;
}

void begin_call(const char* function) {
  end_call(R_NilValue);
  current_function = function;
}

void begin_work(const char* function) {
  /* R looks for Ctrl-C only every thousand steps of a loop, which may be minutes of such calls. */
  R_CheckUserInterrupt();
  collect_if_due();
  begin_call(function);
}

void* temporary(void* object, Kind kind) {
  if (temporary_count == temporary_capacity) {
    const size_t capacity = 2 * temporary_capacity + 8;
    temporaries = R_Realloc(temporaries, capacity, Temporary);
    temporary_capacity = capacity;
  }
  temporaries[temporary_count++] = (Temporary){object, kind};
  return object;
}

bool made_room(stw_status status) {
  if (status != STW_ERROR_MEMORY) return false;
  const size_t first = first_temporary;
  const char* function = current_function;
  first_temporary = temporary_count;
  R_gc();
  first_temporary = first;
  current_function = function;
  return true;
}

void begin_draw(void) {
  if (seed_is_pinned) return;
  GetRNGstate();
  const uint64_t high = (uint64_t)(unif_rand() * 0x1p32);
  drawn_seed = (int64_t)(high << 32 | (uint64_t)(unif_rand() * 0x1p32));
  stw_context_set_seed(context, drawn_seed);
}

void end_draw(void) {
  if (!seed_is_pinned && stw_context_seed(context) != drawn_seed) PutRNGstate();
}

/* Gives the setting as it was. */
SEXP r_pin_seed(SEXP pinned) {
  const bool before = seed_is_pinned;
  seed_is_pinned = Rf_asLogical(pinned);
  return Rf_ScalarLogical(before);
}

SEXP r_context_seed(void) { return Rf_ScalarString(new_digits(stw_context_seed(context))); }

/* Gives the context that was in use, as a pointer that only `leave_context` takes. */
SEXP r_enter_context(SEXP handle) {
  begin_call("with_context");
  stw_context* entered = as_object(handle, "context", KIND_CONTEXT);
  SEXP outer = R_MakeExternalPtr(context, R_NilValue, R_NilValue);
  stw_context_retain(entered);
  context = entered;
  return outer;
}

SEXP r_leave_context(SEXP outer) {
  stw_context_release(context);
  context = R_ExternalPtrAddr(outer);
  return R_NilValue;
}

SEXP r_context_create(void) {
  stw_context* created = NULL;
  if (stw_context_create(&created) != STW_OK) Rf_error("there is no memory for a context");
  stw_context_set_index_base(created, 1);
  return new_handle(created, KIND_CONTEXT);
}

SEXP r_context_set_device(SEXP device, SEXP stream) {
  begin_call("set_device");
  const char* name = as_text(device, "device");
  void* address = Rf_isNull(stream) ? NULL : as_address(stream, "stream", "stream");
  CHECK(stw_context_set_device(context, name, address));
  return R_NilValue;
}

SEXP r_context_stream(void) {
  void* stream = stw_context_stream(context);
  return stream ? R_MakeExternalPtr(stream, Rf_install("stream"), R_NilValue) : R_NilValue;
}
