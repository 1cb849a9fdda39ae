/* Runs of a graph, from a named list of inputs to one of outputs. */
#include <string.h>

#include "shim.h"

static SEXP entry_named(SEXP list, const char* name) {
  SEXP names = Rf_getAttrib(list, R_NamesSymbol);
  for (R_xlen_t i = 0; i < Rf_xlength(names); ++i) {
    if (strcmp(Rf_translateCharUTF8(STRING_ELT(names, i)), name) == 0) return VECTOR_ELT(list, i);
  }
  refuse(STW_ERROR_ARGUMENT, "inputs", "lacks \"%.200s\"", name);
}

/* In the graph's order, with R values in the declared types. */
static Tensors graph_inputs(const stw_graph* graph, SEXP inputs) {
  if (TYPEOF(inputs) != VECSXP) {
    refuse(STW_ERROR_ARGUMENT, "inputs", "is %s, not a named list", described(inputs));
  }
  const int64_t count = stw_graph_input_count(graph);
  stw_tensor** tensors = (stw_tensor**)R_alloc(count + 1, sizeof(stw_tensor*));
  for (int64_t i = 0; i < count; ++i) {
    const char* name = stw_graph_input_name(graph, i);
    const Partner declared = {stw_graph_dtype(graph, name), stw_graph_ndim(graph, name) == 0};
    tensors[i] = as_operand(entry_named(inputs, name), name, declared);
  }
  require_count("inputs", XLENGTH(inputs), count);
  return (Tensors){tensors, count};
}

/* A failed run may have changed its state in place, so it is not repeated for lack of memory. */
static SEXP run(const stw_graph* graph, stw_optimizer* optimizer, SEXP inputs) {
  const Tensors given = graph_inputs(graph, inputs);
  const int count = (int)stw_graph_output_count(graph);
  stw_tensor** outputs = (stw_tensor**)R_alloc(count + 1, sizeof(stw_tensor*));
  const char** names = (const char**)R_alloc(count + 1, sizeof(const char*));
  for (int i = 0; i < count; ++i) names[i] = stw_graph_output_name(graph, i);
  begin_draw();
  const stw_status status =
      optimizer
          ? stw_graph_step(context, graph, optimizer, given.values, given.count, outputs, count)
          : stw_graph_run(context, graph, given.values, given.count, outputs, count);
  if (status != STW_OK) fail_as(context);
  end_draw();
  return end_call(new_named_tensors(names, outputs, count));
}

SEXP r_graph_run(SEXP graph, SEXP inputs) {
  begin_work("graph_run");
  return run(as_object(graph, "graph", KIND_GRAPH), NULL, inputs);
}

SEXP r_graph_step(SEXP graph, SEXP optimizer, SEXP inputs) {
  begin_work("graph_step");
  const stw_graph* c_graph = as_object(graph, "graph", KIND_GRAPH);
  return run(c_graph, as_object(optimizer, "optimizer", KIND_OPTIMIZER), inputs);
}

SEXP r_graph_profile(SEXP graph, SEXP inputs, SEXP nodes) {
  begin_work("graph_profile");
  const stw_graph* c_graph = as_object(graph, "graph", KIND_GRAPH);
  const Tensors given = graph_inputs(c_graph, inputs);
  SEXP seconds = PROTECT(Rf_allocVector(REALSXP, as_whole(nodes, "nodes")));
  begin_draw();
  if (stw_graph_profile(context, c_graph, given.values, given.count, REAL(seconds),
                        XLENGTH(seconds)) != STW_OK) {
    fail_as(context);
  }
  end_draw();
  UNPROTECT(1);
  return end_call(seconds);
}

SEXP r_capture_input(SEXP name, SEXP example, SEXP shape) {
  begin_call("capture");
  const char* c_name = as_text(name, "name");
  const stw_tensor* c_example = as_object(example, "inputs", KIND_TENSOR);
  const Integers extents = as_integers(shape, "shapes");
  if (!Rf_isNull(shape) && extents.count != stw_tensor_ndim(c_example)) {
    refuse(STW_ERROR_SHAPE, "shapes", "gives \"%.200s\" %d axes, and its example has %d", c_name,
           (int)extents.count, (int)stw_tensor_ndim(c_example));
  }
  CHECK(stw_capture_input(context, c_name, c_example, Rf_isNull(shape) ? NULL : extents.values));
  return end_call(R_NilValue);
}
