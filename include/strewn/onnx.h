/* Graphs in ONNX files.
 *
 *   stw_graph* graph = NULL;
 *   if (stw_graph_load(context, "model.onnx", &graph) != STW_OK) return report(context);
 *   stw_graph_run(context, graph, inputs, 2, &scores, 1);
 */
#ifndef STREWN_ONNX_H
#define STREWN_ONNX_H

#include "graph.h"

/* Reads a model, and any external data in its folder, into writable tensors in host memory. A file
 * that is damaged, or that needs what Strewn lacks, gives STW_ERROR_FORMAT with the cause; one
 * message lists all the operators that are missing. */
STW_API stw_status stw_graph_load(stw_context* context, const char* path, stw_graph** out);

/* Likewise from the bytes of a model with no external data. They are not needed after the call. */
STW_API stw_status stw_graph_load_bytes(stw_context* context, const void* bytes, int64_t size,
                                        stw_graph** out);

/* Maps the files instead, as `stw_archive_map` does: only the rows that are used are read. A mapped
 * initializer is read-only; one that its file does not align for its type is copied. If another
 * program truncates a mapped file, the system ends this process at its next read. */
STW_API stw_status stw_graph_map(stw_context* context, const char* path, stw_graph** out);

#endif
