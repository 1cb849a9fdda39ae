/* What the routines that R calls share. An R error jumps out of any of these functions, so a
 * routine owns nothing: it leaves what it makes to `temporary`, or to a handle.
 *
 *   SEXP r_relu(SEXP data) {
 *     begin_work("relu");
 *     const stw_tensor* c_data = as_operand(data, "data", partner_among(&data, 1));
 *     stw_tensor* c_out = NULL;
 *     CHECK(stw_relu(context, c_data, &c_out));
 *     return end_call(new_handle(c_out, KIND_TENSOR));
 *   }
 */
#ifndef STREWN_R_SHIM_H
#define STREWN_R_SHIM_H

#define R_NO_REMAP
#include <R.h>
#include <R_ext/Rdynload.h>
#include <Rinternals.h>
#include <stdbool.h>
#include <strewn/strewn.h>

typedef enum {
  KIND_TENSOR,
  KIND_GRAPH,
  KIND_KEY_MAP,
  KIND_OPTIMIZER,
  KIND_ARCHIVE,
  KIND_TOKENIZER,
  KIND_EMBEDDER,
  KIND_FASTTEXT,
  KIND_FIT,
  KIND_TEXT_CLASSIFIER,
  KIND_RECOMMENDER,
  KIND_CONTEXT,
  KIND_COUNT
} Kind;

/* One value of an enum. A list of them ends with a null text. */
typedef struct {
  const char* text;
  int64_t value;
} Word;

typedef struct {
  int64_t* values;
  int64_t count;
} Integers;

typedef struct {
  stw_tensor** values;
  int64_t count;
} Tensors;

/* What R values become beside a tensor: its type, or their own for 0. With `scalar`, a vector of
 * one element has no axes. */
typedef struct {
  stw_dtype dtype;
  bool scalar;
} Partner;

#include "generated.h"

/* calls.c */

extern stw_context* context;
/* On the CPU and outside any capture, for conversions. */
extern stw_context* plain_context;
extern const char* current_function;

void init_calls(void);
void begin_call(const char* function);
/* `begin_call` for one that takes time or memory: Ctrl-C and the collector get their turn first. */
void begin_work(const char* function);
SEXP end_call(SEXP result);
/* Releases `object` at the end of the call, or after a jump at the start of the next. */
void* temporary(void* object, Kind kind);
/* Whether the call is worth repeating: it lacked memory, and the collector has now run. */
bool made_room(stw_status status);
/* Seeds the context from R's generator, which `end_draw` advances if the call drew from it. */
void begin_draw(void);
void end_draw(void);

#define CHECK_IN(where, call)                                           \
  do {                                                                  \
    const stw_status status = (call);                                   \
    if (status != STW_OK && (!made_room(status) || (call) != STW_OK)) { \
      fail_as(where);                                                   \
    }                                                                   \
  } while (0)
#define CHECK(call) CHECK_IN(context, call)

/* collector.c */

void note_device_tensor(const stw_tensor* tensor);
void collect_if_due(void);

/* errors.c */

#define NO_RETURN __attribute__((noreturn))

/* Raises the last failure of that context. */
NO_RETURN void fail_as(const stw_context* failed);
/* Raises "FUNCTION: ARGUMENT PROBLEM". */
NO_RETURN __attribute__((format(printf, 3, 4))) void refuse(stw_status status, const char* argument,
                                                            const char* problem, ...);
/* Raises "FUNCTION: ARGUMENT[2, 1] is VALUE, PROBLEM", for R's element number `at` from 0. */
NO_RETURN void refuse_element(stw_status status, const char* argument, SEXP array, R_xlen_t at,
                              const char* problem);
/* A short form of any R value, for messages. */
const char* described(SEXP value);

/* handles.c */

void init_handles(void);
void release_object(void* object, Kind kind);
/* Takes over the reference. Null gives NULL. */
SEXP new_handle(void* object, Kind kind);
SEXP new_parameter(stw_tensor* tensor, bool requires_grad);
SEXP new_tensor_list(Tensors tensors);
bool is_handle(SEXP value, Kind kind);
void* as_object(SEXP handle, const char* argument, Kind kind);
void* as_optional_object(SEXP handle, const char* argument, Kind kind);
/* One tensor, or a list of tensors and NULLs: `count` of them, or any number for -1. */
Tensors as_tensors(SEXP handles, const char* argument, int64_t count);
/* Refuses a list of `length` entries, unless `count` is that or -1. */
void require_count(const char* argument, int64_t length, int64_t count);
/* Null for a handle that was released, or that was read from a file and not used since. */
void* live_object(SEXP handle, Kind* kind);

/* saving.c */

void init_saving(DllInfo* library);
/* What `serialize` finds in a handle, and replaces by the object's contents. */
SEXP new_saving_hook(SEXP handle);
void* restored_object(SEXP saved, const char* argument, Kind kind);

/* values.c */

int64_t as_whole(SEXP value, const char* argument);
double as_real(SEXP value, const char* argument);
stw_bool as_flag(SEXP value, const char* argument);
const char* as_text(SEXP value, const char* argument);
const char* as_optional_text(SEXP value, const char* argument);
const char* as_path(SEXP value, const char* argument);
int64_t as_word(SEXP value, const char* argument, const Word* words);
int64_t as_index(SEXP value, const char* argument);
int64_t as_axis(SEXP value, const char* argument);
Integers as_integers(SEXP values, const char* argument);
Integers as_axes(SEXP values, const char* argument);
const void* as_bytes(SEXP value, const char* argument);
/* The address in another package's external pointer, which must have that tag. */
void* as_address(SEXP pointer, const char* argument, const char* tag);
bool parse_whole(const char* digits, int64_t* value);

SEXP new_text(const char* text);
SEXP new_word(int64_t value, const Word* words);
SEXP new_digits(int64_t value);
/* Integers if R's can hold them all, and otherwise doubles. */
SEXP new_numbers(const int64_t* values, int64_t count);
SEXP new_number(int64_t value);
/* A list of the tensors that are not null, by name. */
SEXP new_named_tensors(const char* const* names, stw_tensor* const* tensors, int count);

/* operands.c */

/* The first tensor among these values or lists, or else the widest of R's types there. */
Partner partner_among(const SEXP* values, int count);
/* These lend a tensor until the end of the call. The optional forms give null for NULL. */
stw_tensor* as_operand(SEXP value, const char* argument, Partner partner);
stw_tensor* as_optional_operand(SEXP value, const char* argument, Partner partner);
stw_tensor* as_indices(SEXP value, const char* argument);
stw_tensor* as_optional_indices(SEXP value, const char* argument);
/* Lists of `count` entries, or of any number for -1. NULL, alone or as an entry, gives nulls. */
Tensors as_operand_list(SEXP values, const char* argument, int64_t count, Partner partner);
Tensors as_index_list(SEXP values, const char* argument, int64_t count);

/* strings.c */

/* Lends the bytes of strings, or of a factor's labels, each with a zero byte after it. */
stw_tensor* as_strings(SEXP value, const char* argument, const char* problem_of_na);
stw_tensor* as_texts(SEXP value, const char* argument);
stw_tensor* as_optional_texts(SEXP value, const char* argument);

/* columns.c */

/* These lend a column for a ready-made model. Ids are strings, a factor's labels, or whole numbers.
 */
stw_tensor* as_ids(SEXP value, const char* argument);
stw_tensor* as_optional_ids(SEXP value, const char* argument);
stw_tensor* as_optional_numbers(SEXP value, const char* argument);

/* reading.c */

SEXP new_bytes(const stw_tensor* tensor);
/* Takes over the tensor, and gives its numbers under the words for their places. */
SEXP new_figures(stw_tensor* tensor, const Word* words);

#endif
