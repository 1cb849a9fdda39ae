/* A graph is a list of operator calls with named inputs, outputs and initializers (its weights and
 * constants). It comes from a capture or from a file, and runs in one call. Many contexts may run
 * one graph at once, also while it trains: a run or a save sees whole steps.
 *
 *   stw_tensor* inputs[] = {ids, offsets};
 *   stw_graph_run(context, graph, inputs, 2, &scores, 1);
 */
#ifndef STREWN_GRAPH_H
#define STREWN_GRAPH_H

#include "base.h"
#include "key_map.h"
#include "optimizer.h"

typedef struct stw_graph stw_graph;

STW_API void stw_graph_retain(stw_graph* graph);
STW_API void stw_graph_release(stw_graph* graph);

/* Running */

/* Inputs and outputs are in the order of their names below, and the counts must be the graph's. An
 * input has the declared type and extents; a graph that changes nothing in place also takes i32 and
 * u32 for i64. Indices count from the base that the graph was made with, whatever the context's.
 *
 * Random nodes draw from the context's seed. While the context records, outputs have gradients as
 * eager results do. The run then trains, if an initializer is trainable or if an input of a
 * captured graph requires gradients. Otherwise it serves, and dropout is the identity. Outputs have
 * memory of their own. During a capture, the graph joins it.
 *
 * A failure names the node's operator, as the eager call would. It leaves the seed as it was, but
 * what earlier nodes changed in place stays changed. */
STW_API stw_status stw_graph_run(stw_context* context, const stw_graph* graph,
                                 stw_tensor* const* inputs, int64_t input_count,
                                 stw_tensor** outputs, int64_t output_count);

/* A whole training step: a recorded run, the gradients of the loss, and a step of the optimizer at
 * its present learning rate and step count. The loss is the output named "loss", or else the scalar
 * that has gradients; docs/graphs.md has the whole rule. Make the optimizer from the graph's
 * trainable initializers, and again when one is replaced. Pending gradients are neither used nor
 * cleared, and steps with one optimizer take turns. The outputs have no history. After a failure no
 * parameter has changed. */
STW_API stw_status stw_graph_step(stw_context* context, const stw_graph* graph,
                                  stw_optimizer* optimizer, stw_tensor* const* inputs,
                                  int64_t input_count, stw_tensor** outputs, int64_t output_count);

/* The base that the graph's indices count from, 0 or 1. A null handle gives 0. */
STW_API int64_t stw_graph_index_base(const stw_graph* graph);

/* How a batch's tiles run on the CPU. The bits of the results are the same. */
typedef int64_t stw_schedule;
enum {
  STW_SCHEDULE_AUTOMATIC = 0, /* side by side if the batch is large enough */
  STW_SCHEDULE_IN_ORDER = 1,
  STW_SCHEDULE_SIDE_BY_SIDE = 2
};
STW_API stw_status stw_graph_set_schedule(stw_context* context, stw_graph* graph,
                                          stw_schedule schedule);

/* Inputs, outputs and initializers. Names are null past the last, and last as long as the graph. */

STW_API int64_t stw_graph_input_count(const stw_graph* graph);
STW_API const char* stw_graph_input_name(const stw_graph* graph, int64_t index);
STW_API int64_t stw_graph_output_count(const stw_graph* graph);
STW_API const char* stw_graph_output_name(const stw_graph* graph, int64_t index);
STW_API int64_t stw_graph_initializer_count(const stw_graph* graph);
STW_API const char* stw_graph_initializer_name(const stw_graph* graph, int64_t index);

/* What the graph declares for the input or output `name`: its type, or 0; its number of axes, or
 * -1; an extent, or -1 if it varies; and the name of that extent, or "". An extent of a captured
 * graph's output that is always axis 0 of the input "ids" is named "ids_dim0". */
STW_API stw_dtype stw_graph_dtype(const stw_graph* graph, const char* name);
STW_API int64_t stw_graph_ndim(const stw_graph* graph, const char* name);
STW_API int64_t stw_graph_extent(const stw_graph* graph, const char* name, int64_t axis);
STW_API const char* stw_graph_extent_name(const stw_graph* graph, const char* name, int64_t axis);

/* The graph's own tensor, or STW_ERROR_NOT_FOUND. Later runs see what is written to it. One that a
 * file marks as trainable is frozen in runs until this call asks for it. It makes them drop out
 * and update statistics only once it has an optimizer, or `stw_graph_set_trainable` marks it. */
STW_API stw_status stw_graph_initializer(stw_context* context, const stw_graph* graph,
                                         const char* name, stw_tensor** out);

/* Replaces it by a tensor of the same type and number of axes, which the graph then shares. A
 * quantised table counts as f32. Runs in progress finish with the old one. Graphs that were
 * captured around this one get the new one too. */
STW_API stw_status stw_graph_set_initializer(stw_context* context, stw_graph* graph,
                                             const char* name, const stw_tensor* tensor);

/* Sets whether it requires gradients, while no other context runs the graph. One that is read-only,
 * as a mapped one is, is first replaced by a copy. */
STW_API stw_status stw_graph_set_trainable(stw_context* context, stw_graph* graph, const char* name,
                                           stw_bool trainable);

/* A graph with initializers of its own on the context's device, so that it can be trained while the
 * original serves. Read-only ones are shared until they are made trainable. */
STW_API stw_status stw_graph_copy(stw_context* context, const stw_graph* graph, stw_graph** out);

/* Replaces each initializer that is elsewhere by a copy on the context's device. */
STW_API stw_status stw_graph_move(stw_context* context, stw_graph* graph);

/* Metadata, as in an archive. Its text is valid until it is changed or the graph is released. While
 * it is set, no other context may read it, or save or copy the graph. */

STW_API stw_status stw_graph_set_metadata(stw_context* context, stw_graph* graph, const char* key,
                                          const char* value);
STW_API const char* stw_graph_metadata(const stw_graph* graph, const char* key);
STW_API const char* stw_graph_metadata_key(const stw_graph* graph, int64_t index);

/* Key maps, which are saved with the graph. A run takes rows, so look its keys up first. */

/* Stores the map, in place of any of that name. The stored map follows the graph's tables: the keys
 * of `stw_add_rows` and `stw_drop_rows` come and go when the graph is given the new tables, and a
 * save is refused while it has only some of them. No other change to `map` reaches it. */
STW_API stw_status stw_graph_set_key_map(stw_context* context, stw_graph* graph, const char* name,
                                         const stw_key_map* map);
/* Builds a new map from it, as `stw_key_map_load` does, so keep the result. */
STW_API stw_status stw_graph_key_map(stw_context* context, const stw_graph* graph, const char* name,
                                     stw_key_map** out);
/* Null past the last, and valid until a map is stored or the graph is released. */
STW_API const char* stw_graph_key_map_name(const stw_graph* graph, int64_t index);

/* Nodes, in an order in which they can run. Text is null past the last. */

STW_API int64_t stw_graph_node_count(const stw_graph* graph);
/* Such as "embedding_bag" for one of Strewn's, and "Gather" for one of ONNX's. */
STW_API const char* stw_graph_node_operator(const stw_graph* graph, int64_t node);
/* These give "" for a node with no name, and for an optional value that is left out. */
STW_API const char* stw_graph_node_name(const stw_graph* graph, int64_t node);
STW_API const char* stw_graph_node_input(const stw_graph* graph, int64_t node, int64_t index);
STW_API const char* stw_graph_node_output(const stw_graph* graph, int64_t node, int64_t index);

/* The graph as it would now run on this context, after the rewrites. The result can only be listed.
 * A run makes the plan when it needs one, so this also moves that work ahead of the first run. */
STW_API stw_status stw_graph_plan(stw_context* context, const stw_graph* graph, stw_graph** out);

/* Runs the graph in order, and writes the seconds that each node of its plan took. `count` is their
 * number. On a device it waits after each node. */
STW_API stw_status stw_graph_profile(stw_context* context, const stw_graph* graph,
                                     stw_tensor* const* inputs, int64_t input_count,
                                     double* seconds, int64_t count);

#endif
