/* An embedder turns texts into vectors, with a model from a folder as the Hugging Face hub lays it
 * out. That is a static table (model2vec), or an encoder in an ONNX file (sentence-transformers).
 * Any number of contexts may use one at once. tokenizer.h says how texts are given.
 *
 *   stw_embedder_load(context, "potion-base-8M", &embedder);
 *   stw_embedder_embed(context, embedder, texts, NULL, &vectors);
 *   stw_search(context, corpus_vectors, vectors, ...);
 */
#ifndef STREWN_EMBEDDER_H
#define STREWN_EMBEDDER_H

#include "archive.h"
#include "base.h"

typedef struct stw_embedder stw_embedder;

/* `path` names the folder, or one of the ONNX files in it, such as an 8-bit one. The weights are
 * mapped, as by `stw_archive_map`, or copied to the context's device if it has one. A folder that
 * is damaged or inconsistent, or that needs what Strewn lacks, gives STW_ERROR_FORMAT. */
STW_API stw_status stw_embedder_load(stw_context* context, const char* path, stw_embedder** out);

/* Likewise where there is no file system. Each tensor of `files` is the u8 bytes of a file, under
 * its name in the folder, such as "1_Pooling/config.json". An empty one is a file that the folder
 * lacks. `onnx_file` is such a name, or null for the usual one.
 *
 * A name that `files` does not have is taken as lacking, if `complete`. Otherwise the call gives
 * STW_ERROR_NOT_FOUND with that name as the error's argument, so that a caller can download just
 * the files that are needed: add it, and call again. */
STW_API stw_status stw_embedder_load_files(stw_context* context, const stw_archive* files,
                                           const char* onnx_file, stw_bool complete,
                                           stw_embedder** out);
STW_API void stw_embedder_retain(stw_embedder* embedder);
STW_API void stw_embedder_release(stw_embedder* embedder);

/* The length of its vectors. A null handle gives 0. */
STW_API int64_t stw_embedder_width(const stw_embedder* embedder);

/* f32 [texts, width], with the pooling, normalisation and length limit that the folder states. The
 * result has a gradient if the embedder's table requires one. */
STW_API stw_status stw_embedder_embed(stw_context* context, const stw_embedder* embedder,
                                      const stw_tensor* texts, const stw_tensor* lengths,
                                      stw_tensor** out);

/* The rest are for a static table. An encoder gives STW_ERROR_ARGUMENT. */

/* The embedder's own table, [rows, width]. Later calls see what is written to it. */
STW_API stw_status stw_embedder_table(stw_context* context, const stw_embedder* embedder,
                                      stw_tensor** out);

/* An embedder with an f32 copy of the table that requires gradients. To fine-tune it, give its
 * table to an optimizer. It may serve meanwhile, and each call sees whole steps. */
STW_API stw_status stw_embedder_trainable(stw_context* context, const stw_embedder* embedder,
                                          stw_embedder** out);

/* An embedder with the table in 8 or 4 `bits`, as from `stw_quantize_rows`. */
STW_API stw_status stw_embedder_quantize(stw_context* context, const stw_embedder* embedder,
                                         int64_t bits, stw_embedder** out);

/* Writes the folder that it came from anew, with its present table. Only Strewn reads one that it
 * quantised. Where the folder is there with the same tokenizer and settings, the table is replaced,
 * atomically. Any other model's folder is refused, and so is a table that is a link. */
STW_API stw_status stw_embedder_save(stw_context* context, const stw_embedder* embedder,
                                     const char* folder);
/* The files of that folder, as `stw_embedder_load_files` takes them. */
STW_API stw_status stw_embedder_save_files(stw_context* context, const stw_embedder* embedder,
                                           stw_archive** out);

#endif
