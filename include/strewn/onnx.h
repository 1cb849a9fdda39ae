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

/* Fine-tuning an export. PyTorch's exporters drop `padding_idx`, merge equal parameters and copy
 * shared ones. Loading undoes that as far as the file tells, and lists each choice in the graph's
 * metadata, which a save keeps:
 *
 *   strewn.padding_row.TABLE   the row that lookups give no gradient
 *   strewn.untied.NAME         the initializer that NAME was merged with, and now trains apart from
 *   strewn.tied.NAME           the initializer that NAME is, or is the transpose of
 *
 * These functions give a graph with another choice, which shares the initializers of `graph`. */

/* `row` counts from 0, and is -1 for none. A Gather must look up the table's rows. */
STW_API stw_status stw_graph_with_padding_row(stw_context* context, const stw_graph* graph,
                                              const char* table, int64_t row, stw_graph** out);
/* Nodes read the initializer `source`, or its transpose, in place of the initializer `name`. A
 * square one is transposed if the exporter folded just one of the two. */
STW_API stw_status stw_graph_with_tied(stw_context* context, const stw_graph* graph,
                                       const char* name, const char* source, stw_graph** out);
/* The tied weight `name` becomes an initializer, which is trainable if its source is. */
STW_API stw_status stw_graph_with_untied(stw_context* context, const stw_graph* graph,
                                         const char* name, stw_graph** out);

typedef struct stw_graph_save_options {
  int64_t struct_size;
  /* If the initializers of 1 KiB or more take more than this, they go to a second file beside the
   * model, named PATH.CHECKSUM.data. Default 1 GiB. */
  int64_t most_inline_bytes;
} stw_graph_save_options;
STW_API void stw_graph_save_options_init(stw_graph_save_options* options, int64_t struct_size);

/* Writes an ONNX model, with the initializers and key maps of one moment, on any device. Strewn's
 * operators take standard forms wherever there is one, and Strewn loads them back as they were.
 *
 * The save is atomic, with external data too: after a failure or a kill, the old model is whole.
 * Afterwards the external data that Strewn wrote for the old model is removed, unless another model
 * in the folder uses it. A graph that could not be loaded again is refused. */
STW_API stw_status stw_graph_save(stw_context* context, const stw_graph* graph, const char* path,
                                  const stw_graph_save_options* options);
/* The bytes of a model with no external data, of less than 2 GiB, as a u8 tensor in host memory. */
STW_API stw_status stw_graph_save_bytes(stw_context* context, const stw_graph* graph,
                                        stw_tensor** out);

#endif
