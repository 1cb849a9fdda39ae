/* A capture turns the operator calls of one context into a graph. The calls still run, on example
 * inputs, with their usual results, errors and changes in place.
 *
 *   stw_capture_begin(context);
 *   stw_capture_input(context, "ids", ids, NULL);
 *   stw_capture_parameter(context, "table", table);
 *   stw_embedding(context, table, ids, NULL, &rows);
 *   stw_capture_output(context, "rows", rows);
 *   stw_capture_end(context, &graph);
 *
 * - Any other tensor that a call reads becomes a constant, which the graph shares and may not
 *   change.
 * - Arguments that are no tensors are fixed, and so is every extent that is read from a tensor of
 *   the capture: a run with another is an error. `stw_tensor_shape` reads all of a tensor's, and
 *   `stw_tensor_extent` one. Leave a varying extent to -1 or to an operator.
 * - Reading, exporting or saving an input, a parameter or a result is an error, since the graph
 *   would not repeat what is done with the values. So are backward passes and optimizer steps:
 *   `stw_graph_step` adds those.
 * - A call made after recording was turned off in the capture is never recorded.
 * - A graph that runs during a capture joins it, and shares its initializers with the new graph.
 * - A call that fails adds nothing, and the capture goes on. */
#ifndef STREWN_CAPTURE_H
#define STREWN_CAPTURE_H

#include "graph.h"

STW_API stw_status stw_capture_begin(stw_context* context);

/* Makes `example` the next input, before its first use. Every run gives that type and number of
 * axes. `shape` has an extent for each axis, or -1 where it varies; null lets all vary. */
STW_API stw_status stw_capture_input(stw_context* context, const char* name,
                                     const stw_tensor* example, const int64_t* shape);

/* Names a tensor that the graph keeps and shares, before its first use: a weight, which is
 * trainable if it requires gradients, or state that calls change in place from run to run. */
STW_API stw_status stw_capture_parameter(stw_context* context, const char* name,
                                         const stw_tensor* tensor);

/* Makes `tensor` the next output. */
STW_API stw_status stw_capture_output(stw_context* context, const char* name,
                                      const stw_tensor* tensor);

STW_API stw_status stw_capture_end(stw_context* context, stw_graph** out);

/* Drops the capture in progress, if there is one. */
STW_API void stw_capture_cancel(stw_context* context);

STW_API stw_bool stw_context_capturing(const stw_context* context);

#endif
