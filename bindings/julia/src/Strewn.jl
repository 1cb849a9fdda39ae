"""
Trains and serves models made of table lookups, with the Strewn library.

Dimensions are the reverse of C's, so arrays are shared without a copy and features come first. A
table of size `(width, rows)` holds each of its rows in a column. Indices and `dims` count from 1.
"""
module Strewn

using Base.ScopedValues: ScopedValue, with
using LinearAlgebra: LinearAlgebra, Adjoint, Transpose
using Serialization: Serialization, AbstractSerializer

export Tensor, share, release!, scope, keep, StrewnError
export Context, with_context, with_index_base, index_base
export gradient, value_and_gradient, grad, backward!, pending_grad, clear_grad!, no_grad
export requires_grad, requires_grad!
export Optimizer, step!, add_group!
export learning_rate, set_learning_rate!, set_clip_norm!, save_state!, load_state!
export Archive, KeyMap, find, row_count, unknown_row, set_unknown_row!, add_rows!, drop_rows!
export Graph, capture, load_graph, initializers, set_initializer!, set_trainable!, parameters
export key_map, set_key_map!
export Tokenizer, encode, encode_padded, Embedder, embed, FastText
export TextClassifier, Recommender, learn!, learn_features!, forget!, drop_users!
export recommend, recommend_for

public Raw, Operators, BFloat16, take!, from_dlpack, to_dlpack, is_read_only, quantization
public device, set_device!, stream, synchronize, set_deterministic!, deterministic
public set_provider!, last_provider, seed!, seed, recording, capturing, group_count
public save, save!, save_bytes, load, metadata, set_metadata!, unreadable, source_format
public reserved_rows, key_map_names, inputs, outputs, nodes, plan, profile, move!, set_schedule!
public with_padding_row, with_tied, with_untied
public vocabulary, vocabulary_size, width, table, trainable, quantize
public predict, labels, words, word_vectors
public fit, evaluate, is_multi_label, hash_texts, has_ratings, ids
public version, num_threads, set_num_threads, memory_counters, reset_peak_memory, memory_limit
public set_memory_limit, trim_memory, simd_target, simd_targets, set_simd_target
public backends, load_backend, register_backend

include("raw/Raw.jl")
using .Raw: Pointer

include("errors.jl")
include("handles.jl")
include("context.jl")
include("walk.jl")
include("scopes.jl")
include("collector.jl")
include("element_types.jl")
include("tensor.jl")
include("reading.jl")
include("sharing.jl")
include("arguments.jl")
include("calls.jl")
include("messages.jl")
include("views.jl")

include("operators/Operators.jl")
include("operators/exports.jl")
using .Operators: add, subtract, multiply, divide, power, negate, square, take!

include("arrays.jl")
include("joins.jl")
include("reductions.jl")
include("indexing.jl")
include("broadcasting.jl")
include("scalars.jl")
include("display.jl")

include("gradients.jl")
include("archives.jl")
include("parameters.jl")
include("optimizers.jl")
include("strings.jl")
include("key_maps.jl")
include("rows.jl")
include("graphs.jl")
include("initializers.jl")
include("graph_listing.jl")
include("graph_runs.jl")
include("capture.jl")
include("tokenizers.jl")
include("embedders.jl")
include("fasttext.jl")
include("ids.jl")
include("fits.jl")
include("text_classifiers.jl")
include("recommenders.jl")
include("recommendations.jl")
include("ready_made.jl")
include("copies.jl")
include("serialization.jl")
include("runtime.jl")

end
