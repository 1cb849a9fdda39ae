/* Lets `saveRDS` and `mclapply` carry handles. R drops the address of an external pointer, but
 * saves the value that it protects. That value is an ALTREP object, which R asks what to save in
 * its place: a list of the bytes of a file, and of which tensors in it require gradients. The
 * handle that comes back protects that list, and is restored from it at its first use. */
#include "shim.h"

/* It needs Rinternals.h first. */
#include <R_ext/Altrep.h>

static const char kEntry[] = "saved";
static R_altrep_class_t hook_class;

static bool is_saved(Kind kind) {
  return kind == KIND_TENSOR || kind == KIND_GRAPH || kind == KIND_KEY_MAP ||
         kind == KIND_TEXT_CLASSIFIER || kind == KIND_RECOMMENDER;
}

static const stw_archive* archived(void* object, Kind kind) {
  stw_archive* archive = NULL;
  if (kind == KIND_TEXT_CLASSIFIER)
    CHECK(stw_text_classifier_to_archive(context, object, &archive));
  if (kind == KIND_RECOMMENDER) CHECK(stw_recommender_to_archive(context, object, &archive));
  if (!archive) CHECK(stw_archive_create(context, &archive));
  temporary(archive, KIND_ARCHIVE);
  if (kind == KIND_TENSOR) CHECK(stw_archive_set_tensor(context, archive, kEntry, object));
  if (kind == KIND_KEY_MAP) CHECK(stw_key_map_save(context, object, archive, kEntry));
  return archive;
}

static SEXP file_bytes(void* object, Kind kind) {
  stw_tensor* bytes = NULL;
  if (kind == KIND_GRAPH) {
    CHECK(stw_graph_save_bytes(context, object, &bytes));
  } else {
    const stw_archive* archive = archived(object, kind);
    CHECK(stw_archive_save_bytes(context, archive, STW_FORMAT_SAFETENSORS, &bytes));
  }
  return new_bytes(temporary(bytes, KIND_TENSOR));
}

static SEXP trainable_names(const stw_graph* graph) {
  const int64_t count = stw_graph_initializer_count(graph);
  SEXP names = PROTECT(Rf_allocVector(STRSXP, count));
  R_xlen_t found = 0;
  for (int64_t i = 0; i < count; ++i) {
    const char* name = stw_graph_initializer_name(graph, i);
    stw_tensor* tensor = NULL;
    CHECK(stw_graph_initializer(context, graph, name, &tensor));
    if (stw_tensor_requires_grad(temporary(tensor, KIND_TENSOR))) {
      SET_STRING_ELT(names, found++, Rf_mkCharCE(name, CE_UTF8));
    }
  }
  names = Rf_xlengthgets(names, found);
  UNPROTECT(1);
  return names;
}

static SEXP saved_state(SEXP hook) {
  Kind kind = KIND_COUNT;
  void* object = live_object(R_altrep_data1(hook), &kind);
  if (!object || !is_saved(kind)) return R_NilValue;
  begin_call("serialize");
  SEXP state = PROTECT(Rf_allocVector(VECSXP, 2));
  SET_VECTOR_ELT(state, 0, file_bytes(object, kind));
  if (kind == KIND_GRAPH) SET_VECTOR_ELT(state, 1, trainable_names(object));
  if (kind == KIND_TENSOR) {
    SET_VECTOR_ELT(state, 1, Rf_ScalarLogical(stw_tensor_requires_grad(object) != 0));
  }
  UNPROTECT(1);
  return end_call(state);
}

static SEXP unserialized(SEXP class, SEXP state) {
  (void)class;
  return Rf_isNull(state) ? Rf_allocVector(RAWSXP, 0) : state;
}

/* To all else, the hook is an empty vector. */
static R_xlen_t hook_length(SEXP hook) {
  (void)hook;
  return 0;
}

static void* hook_data(SEXP hook, Rboolean writable) {
  (void)writable;
  return hook;
}

void init_saving(DllInfo* library) {
  hook_class = R_make_altraw_class("saving_hook", "strewn", library);
  R_set_altrep_Length_method(hook_class, hook_length);
  R_set_altvec_Dataptr_method(hook_class, hook_data);
  R_set_altrep_Serialized_state_method(hook_class, saved_state);
  R_set_altrep_Unserialize_method(hook_class, unserialized);
}

SEXP new_saving_hook(SEXP handle) { return R_new_altrep(hook_class, handle, R_NilValue); }

static stw_graph* restored_graph(const void* bytes, int64_t size, SEXP trainable) {
  stw_graph* graph = NULL;
  CHECK(stw_graph_load_bytes(context, bytes, size, &graph));
  temporary(graph, KIND_GRAPH);
  CHECK(stw_graph_move(context, graph));
  for (R_xlen_t i = 0; i < Rf_xlength(trainable); ++i) {
    CHECK(stw_graph_set_trainable(context, graph, CHAR(STRING_ELT(trainable, i)), 1));
  }
  stw_graph_retain(graph);
  return graph;
}

static stw_tensor* restored_tensor(const stw_archive* archive, bool requires_grad) {
  stw_tensor* tensor = NULL;
  CHECK(stw_archive_tensor(context, archive, kEntry, &tensor));
  const stw_tensor* on_host = temporary(tensor, KIND_TENSOR);
  if (stw_context_stream(context)) {
    CHECK(stw_transfer(context, on_host, &tensor));
    temporary(tensor, KIND_TENSOR);
  }
  if (requires_grad) CHECK(stw_tensor_set_requires_grad(context, tensor, 1));
  stw_tensor_retain(tensor);
  return tensor;
}

void* restored_object(SEXP saved, const char* argument, Kind kind) {
  if (kind == KIND_OPTIMIZER) {
    refuse(STW_ERROR_ARGUMENT, argument,
           "did not survive saveRDS(): use stw_save() and stw_optimizer_load_state()");
  }
  if (kind == KIND_TOKENIZER || kind == KIND_EMBEDDER || kind == KIND_FASTTEXT) {
    refuse(STW_ERROR_ARGUMENT, argument, "did not survive saveRDS(): load it from its files");
  }
  if (!is_saved(kind)) refuse(STW_ERROR_ARGUMENT, argument, "did not survive saveRDS()");
  if (TYPEOF(saved) != VECSXP || XLENGTH(saved) != 2) {
    refuse(STW_ERROR_ARGUMENT, argument, "was released, or saved with `version = 2`");
  }
  const void* bytes = as_bytes(VECTOR_ELT(saved, 0), argument);
  const int64_t size = XLENGTH(VECTOR_ELT(saved, 0));
  if (kind == KIND_GRAPH) return restored_graph(bytes, size, VECTOR_ELT(saved, 1));

  stw_archive* archive = NULL;
  CHECK(stw_archive_load_bytes(context, bytes, size, &archive));
  temporary(archive, KIND_ARCHIVE);
  if (kind == KIND_TENSOR) return restored_tensor(archive, as_flag(VECTOR_ELT(saved, 1), argument));
  if (kind == KIND_TEXT_CLASSIFIER) {
    stw_text_classifier* classifier = NULL;
    CHECK(stw_text_classifier_from_archive(context, archive, &classifier));
    return classifier;
  }
  if (kind == KIND_RECOMMENDER) {
    stw_recommender* recommender = NULL;
    CHECK(stw_recommender_from_archive(context, archive, &recommender));
    return recommender;
  }
  stw_key_map* map = NULL;
  CHECK(stw_key_map_load(context, archive, kEntry, &map));
  return map;
}
