/* A handle is an external pointer to a cell, which holds one reference to an object of the library.
 * Its tag is its class. Scopes list cells and not handles, so the collector still works in them. */
#include "shim.h"

typedef struct Cell {
  void* object; /* null once it is released */
  Kind kind;
  int depth; /* of the scope that will release it, or 0 */
  struct Cell *older, *newer;
} Cell;

static const char* const kClasses[KIND_COUNT] = {
    "stw_tensor",  "stw_graph",           "stw_key_map",     "stw_optimizer",
    "stw_archive", "stw_tokenizer",       "stw_embedder",    "stw_fasttext",
    "stw_fit",     "stw_text_classifier", "stw_recommender", "stw_context"};
static SEXP tags[KIND_COUNT], classes[KIND_COUNT];

/* The ring of the cells in open scopes. Depths never fall towards the newest. */
static Cell scoped = {.older = &scoped, .newer = &scoped};
static int scope_depth;

void init_handles(void) {
  for (int kind = 0; kind < KIND_COUNT; ++kind) {
    tags[kind] = Rf_install(kClasses[kind]);
    R_PreserveObject(classes[kind] = Rf_mkString(kClasses[kind]));
    MARK_NOT_MUTABLE(classes[kind]);
  }
}

void release_object(void* object, Kind kind) {
  switch (kind) {
    case KIND_TENSOR:
      stw_tensor_release(object);
      break;
    case KIND_GRAPH:
      stw_graph_release(object);
      break;
    case KIND_KEY_MAP:
      stw_key_map_release(object);
      break;
    case KIND_OPTIMIZER:
      stw_optimizer_release(object);
      break;
    case KIND_ARCHIVE:
      stw_archive_release(object);
      break;
    case KIND_TOKENIZER:
      stw_tokenizer_release(object);
      break;
    case KIND_EMBEDDER:
      stw_embedder_release(object);
      break;
    case KIND_FASTTEXT:
      stw_fasttext_release(object);
      break;
    case KIND_FIT:
      stw_fit_release(object);
      break;
    case KIND_TEXT_CLASSIFIER:
      stw_text_classifier_release(object);
      break;
    case KIND_RECOMMENDER:
      stw_recommender_release(object);
      break;
    default:
      stw_context_release(object);
  }
}

static void join_scope(Cell* cell, Cell* older, int depth) {
  cell->depth = depth;
  cell->older = older;
  cell->newer = older->newer;
  older->newer->older = cell;
  older->newer = cell;
}

static void leave_scopes(Cell* cell) {
  if (cell->depth == 0) return;
  cell->older->newer = cell->newer;
  cell->newer->older = cell->older;
  cell->depth = 0;
}

static void release_cell(Cell* cell) {
  leave_scopes(cell);
  release_object(cell->object, cell->kind);
  cell->object = NULL;
}

static void finalize(SEXP handle) {
  Cell* cell = R_ExternalPtrAddr(handle);
  release_cell(cell);
  R_Free(cell);
  R_ClearExternalPtr(handle);
}

static Cell* attach_cell(SEXP handle, void* object, Kind kind) {
  Cell* cell = R_Calloc(1, Cell);
  *cell = (Cell){.object = object, .kind = kind};
  R_SetExternalPtrAddr(handle, cell);
  R_RegisterCFinalizerEx(handle, finalize, FALSE);
  R_SetExternalPtrProtected(handle, new_saving_hook(handle));
  return cell;
}

SEXP new_handle(void* object, Kind kind) {
  if (!object) return R_NilValue;
  SEXP handle = PROTECT(R_MakeExternalPtr(NULL, tags[kind], R_NilValue));
  Cell* cell = attach_cell(handle, object, kind);
  Rf_classgets(handle, classes[kind]);
  if (scope_depth > 0) join_scope(cell, scoped.older, scope_depth);
  if (kind == KIND_TENSOR && stw_context_stream(context)) note_device_tensor(object);
  UNPROTECT(1);
  return handle;
}

SEXP new_parameter(stw_tensor* tensor, bool requires_grad) {
  SEXP handle = PROTECT(new_handle(tensor, KIND_TENSOR));
  if (requires_grad) CHECK(stw_tensor_set_requires_grad(context, tensor, 1));
  UNPROTECT(1);
  return handle;
}

SEXP new_tensor_list(Tensors tensors) {
  SEXP list = PROTECT(Rf_allocVector(VECSXP, tensors.count));
  for (int64_t i = 0; i < tensors.count; ++i) {
    SET_VECTOR_ELT(list, i, new_handle(tensors.values[i], KIND_TENSOR));
  }
  UNPROTECT(1);
  return list;
}

bool is_handle(SEXP value, Kind kind) {
  return TYPEOF(value) == EXTPTRSXP && R_ExternalPtrTag(value) == tags[kind];
}

static bool is_any_handle(SEXP value) {
  for (int kind = 0; kind < KIND_COUNT; ++kind) {
    if (is_handle(value, kind)) return true;
  }
  return false;
}

void* live_object(SEXP handle, Kind* kind) {
  const Cell* cell = R_ExternalPtrAddr(handle);
  if (!cell) return NULL;
  *kind = cell->kind;
  return cell->object;
}

void* as_object(SEXP handle, const char* argument, Kind kind) {
  if (!is_handle(handle, kind)) {
    refuse(STW_ERROR_ARGUMENT, argument, "is %s, not a %s", described(handle), kClasses[kind]);
  }
  const Cell* cell = R_ExternalPtrAddr(handle);
  if (!cell) {
    void* object = restored_object(R_ExternalPtrProtected(handle), argument, kind);
    cell = attach_cell(handle, object, kind);
  }
  if (!cell->object) {
    refuse(STW_ERROR_ARGUMENT, argument, "was released, by stw_release() or by a stw_scope()");
  }
  return cell->object;
}

void* as_optional_object(SEXP handle, const char* argument, Kind kind) {
  return Rf_isNull(handle) ? NULL : as_object(handle, argument, kind);
}

void require_count(const char* argument, int64_t length, int64_t count) {
  if (count < 0 || length == count) return;
  refuse(STW_ERROR_SHAPE, argument, "has %lld entries, not %lld", (long long)length,
         (long long)count);
}

Tensors as_tensors(SEXP handles, const char* argument, int64_t count) {
  const bool is_list = TYPEOF(handles) == VECSXP;
  require_count(argument, is_list ? XLENGTH(handles) : 1, count);
  count = is_list ? XLENGTH(handles) : 1;
  stw_tensor** values = (stw_tensor**)R_alloc(count + 1, sizeof(stw_tensor*));
  for (int64_t i = 0; i < count; ++i) {
    values[i] = is_list ? as_optional_object(VECTOR_ELT(handles, i), argument, KIND_TENSOR)
                        : as_object(handles, argument, KIND_TENSOR);
  }
  return (Tensors){values, count};
}

/* Visits a handle, or those in a list at any depth. */
static void each_handle(SEXP value, void (*visit)(SEXP handle)) {
  if (TYPEOF(value) == VECSXP) {
    R_CheckStack();
    for (R_xlen_t i = 0; i < XLENGTH(value); ++i) each_handle(VECTOR_ELT(value, i), visit);
  } else if (is_any_handle(value)) {
    visit(value);
  }
}

static void release_handle(SEXP handle) {
  Cell* cell = R_ExternalPtrAddr(handle);
  if (cell) {
    release_cell(cell);
  } else {
    R_SetExternalPtrProtected(handle, R_NilValue);
  }
}

static void keep_handle(SEXP handle) {
  Cell* cell = R_ExternalPtrAddr(handle);
  if (cell) leave_scopes(cell);
}

/* Marks a cell of the innermost scope as its result. */
static void mark_result(SEXP handle) {
  Cell* cell = R_ExternalPtrAddr(handle);
  if (cell && cell->depth == scope_depth) cell->depth = scope_depth + 1;
}

SEXP r_release(SEXP value) {
  each_handle(value, release_handle);
  return R_NilValue;
}

SEXP r_keep(SEXP value) {
  each_handle(value, keep_handle);
  return R_NilValue;
}

/* Moves a new handle to the scope of the one that it replaces. */
SEXP r_take_scope(SEXP handle, SEXP replaced) {
  Cell *cell = R_ExternalPtrAddr(handle), *older = R_ExternalPtrAddr(replaced);
  leave_scopes(cell);
  if (older->depth > 0) join_scope(cell, older, older->depth);
  return handle;
}

SEXP r_is_released(SEXP handle) {
  if (!is_any_handle(handle)) return Rf_ScalarLogical(FALSE);
  const Cell* cell = R_ExternalPtrAddr(handle);
  return Rf_ScalarLogical(cell ? !cell->object : TYPEOF(R_ExternalPtrProtected(handle)) != VECSXP);
}

SEXP r_begin_scope(void) {
  ++scope_depth;
  return R_NilValue;
}

SEXP r_end_scope(SEXP result) {
  each_handle(result, mark_result);
  for (Cell *cell = scoped.older, *older; cell->depth >= scope_depth; cell = older) {
    older = cell->older;
    if (cell->depth == scope_depth) {
      release_cell(cell);
    } else if (scope_depth == 1) {
      leave_scopes(cell);
    } else {
      cell->depth = scope_depth - 1;
    }
  }
  --scope_depth;
  return R_NilValue;
}
