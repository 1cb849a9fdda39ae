"""The C API apart from the operators, for ctypes."""

import ctypes

from ._library import FLOAT, INT, POINTER, STATUS, TEXT, declare


class GradOptions(ctypes.Structure):
    _fields_ = (("struct_size", INT), ("differentiable", INT))


class GraphSaveOptions(ctypes.Structure):
    _fields_ = (("struct_size", INT), ("most_inline_bytes", INT))


class EncodeOptions(ctypes.Structure):
    _fields_ = (("struct_size", INT), ("special_tokens", INT), ("max_length", INT))


class KeyMapOptions(ctypes.Structure):
    _fields_ = (("struct_size", INT), ("reserved_rows", INT))


class TextClassifierOptions(ctypes.Structure):
    _fields_ = (("struct_size", INT), ("seed", INT), ("epochs", INT), ("penalty", FLOAT))


class RecommenderOptions(ctypes.Structure):
    _fields_ = (
        ("struct_size", INT),
        ("seed", INT),
        ("width", INT),
        ("epochs", INT),
        ("penalty", FLOAT),
    )


# base.h
stw_version = declare("stw_version", TEXT)

# context.h
stw_context_create = declare("stw_context_create", STATUS, POINTER)
stw_context_release = declare("stw_context_release", None, POINTER)
stw_error_message = declare("stw_error_message", TEXT, POINTER)
stw_error_status = declare("stw_error_status", STATUS, POINTER)
stw_error_function = declare("stw_error_function", TEXT, POINTER)
stw_error_argument = declare("stw_error_argument", TEXT, POINTER)
stw_error_value = declare("stw_error_value", INT, POINTER)
stw_error_position = declare("stw_error_position", INT, POINTER)
stw_error_limit = declare("stw_error_limit", INT, POINTER)
stw_context_set_recording = declare("stw_context_set_recording", STATUS, POINTER, INT)
stw_context_recording = declare("stw_context_recording", INT, POINTER)
stw_context_set_index_base = declare("stw_context_set_index_base", STATUS, POINTER, INT)
stw_context_index_base = declare("stw_context_index_base", INT, POINTER)
stw_context_set_seed = declare("stw_context_set_seed", STATUS, POINTER, INT)
stw_context_seed = declare("stw_context_seed", INT, POINTER)
stw_context_set_device = declare("stw_context_set_device", STATUS, POINTER, TEXT, POINTER)
stw_context_device = declare("stw_context_device", TEXT, POINTER)
stw_context_stream = declare("stw_context_stream", POINTER, POINTER)
stw_context_set_deterministic = declare("stw_context_set_deterministic", STATUS, POINTER, INT)
stw_context_deterministic = declare("stw_context_deterministic", INT, POINTER)
stw_context_synchronize = declare("stw_context_synchronize", STATUS, POINTER)
stw_context_set_provider = declare("stw_context_set_provider", STATUS, POINTER, TEXT)
stw_context_last_provider = declare("stw_context_last_provider", TEXT, POINTER)

# tensor.h
stw_tensor_create = declare(
    "stw_tensor_create", STATUS, POINTER, INT, POINTER, INT, POINTER, POINTER
)
stw_tensor_borrow = declare(
    "stw_tensor_borrow", STATUS, POINTER, INT, POINTER, INT, POINTER, POINTER, POINTER, POINTER
)
stw_tensor_release = declare("stw_tensor_release", None, POINTER)
stw_tensor_dtype = declare("stw_tensor_dtype", INT, POINTER)
stw_tensor_ndim = declare("stw_tensor_ndim", INT, POINTER)
stw_tensor_shape = declare("stw_tensor_shape", ctypes.POINTER(INT), POINTER)
stw_tensor_strides = declare("stw_tensor_strides", ctypes.POINTER(INT), POINTER)
stw_tensor_extent = declare("stw_tensor_extent", INT, POINTER, INT)
stw_tensor_peek_shape = declare("stw_tensor_peek_shape", ctypes.POINTER(INT), POINTER)
stw_tensor_size = declare("stw_tensor_size", INT, POINTER)
stw_tensor_device = declare("stw_tensor_device", TEXT, POINTER)
stw_tensor_is_read_only = declare("stw_tensor_is_read_only", INT, POINTER)
stw_tensor_quantized_bits = declare("stw_tensor_quantized_bits", INT, POINTER)
stw_tensor_quantized_width = declare("stw_tensor_quantized_width", INT, POINTER)
stw_tensor_read = declare("stw_tensor_read", STATUS, POINTER, POINTER, INT, POINTER, INT)

# autograd.h
stw_tensor_set_requires_grad = declare(
    "stw_tensor_set_requires_grad", STATUS, POINTER, POINTER, INT
)
stw_tensor_requires_grad = declare("stw_tensor_requires_grad", INT, POINTER)
stw_backward = declare("stw_backward", STATUS, POINTER, POINTER, POINTER)
stw_pending_grad = declare("stw_pending_grad", STATUS, POINTER, POINTER, POINTER)
stw_clear_grad = declare("stw_clear_grad", STATUS, POINTER, POINTER)
stw_grad = declare("stw_grad", STATUS, POINTER, POINTER, POINTER, INT, POINTER, POINTER, POINTER)

# dlpack.h
stw_tensor_from_dlpack = declare("stw_tensor_from_dlpack", STATUS, POINTER, POINTER, POINTER)
stw_tensor_from_legacy_dlpack = declare(
    "stw_tensor_from_legacy_dlpack", STATUS, POINTER, POINTER, POINTER
)
stw_tensor_to_dlpack = declare("stw_tensor_to_dlpack", STATUS, POINTER, POINTER, POINTER)
stw_tensor_to_dlpack_async = declare(
    "stw_tensor_to_dlpack_async", STATUS, POINTER, POINTER, POINTER, POINTER
)
stw_tensor_to_legacy_dlpack_async = declare(
    "stw_tensor_to_legacy_dlpack_async", STATUS, POINTER, POINTER, POINTER, POINTER
)
stw_tensor_to_legacy_dlpack = declare(
    "stw_tensor_to_legacy_dlpack", STATUS, POINTER, POINTER, POINTER
)

# graph.h
stw_graph_release = declare("stw_graph_release", None, POINTER)
stw_graph_run = declare("stw_graph_run", STATUS, POINTER, POINTER, POINTER, INT, POINTER, INT)
stw_graph_step = declare(
    "stw_graph_step", STATUS, POINTER, POINTER, POINTER, POINTER, INT, POINTER, INT
)
stw_graph_set_schedule = declare("stw_graph_set_schedule", STATUS, POINTER, POINTER, INT)
stw_graph_index_base = declare("stw_graph_index_base", INT, POINTER)
stw_graph_input_count = declare("stw_graph_input_count", INT, POINTER)
stw_graph_input_name = declare("stw_graph_input_name", TEXT, POINTER, INT)
stw_graph_output_count = declare("stw_graph_output_count", INT, POINTER)
stw_graph_output_name = declare("stw_graph_output_name", TEXT, POINTER, INT)
stw_graph_initializer_count = declare("stw_graph_initializer_count", INT, POINTER)
stw_graph_initializer_name = declare("stw_graph_initializer_name", TEXT, POINTER, INT)
stw_graph_dtype = declare("stw_graph_dtype", INT, POINTER, TEXT)
stw_graph_ndim = declare("stw_graph_ndim", INT, POINTER, TEXT)
stw_graph_extent = declare("stw_graph_extent", INT, POINTER, TEXT, INT)
stw_graph_extent_name = declare("stw_graph_extent_name", TEXT, POINTER, TEXT, INT)
stw_graph_initializer = declare("stw_graph_initializer", STATUS, POINTER, POINTER, TEXT, POINTER)
stw_graph_set_initializer = declare(
    "stw_graph_set_initializer", STATUS, POINTER, POINTER, TEXT, POINTER
)
stw_graph_with_padding_row = declare(
    "stw_graph_with_padding_row", STATUS, POINTER, POINTER, TEXT, INT, POINTER
)
stw_graph_with_tied = declare("stw_graph_with_tied", STATUS, POINTER, POINTER, TEXT, TEXT, POINTER)
stw_graph_with_untied = declare("stw_graph_with_untied", STATUS, POINTER, POINTER, TEXT, POINTER)
stw_graph_set_trainable = declare("stw_graph_set_trainable", STATUS, POINTER, POINTER, TEXT, INT)
stw_graph_copy = declare("stw_graph_copy", STATUS, POINTER, POINTER, POINTER)
stw_graph_move = declare("stw_graph_move", STATUS, POINTER, POINTER)
stw_graph_set_metadata = declare("stw_graph_set_metadata", STATUS, POINTER, POINTER, TEXT, TEXT)
stw_graph_metadata = declare("stw_graph_metadata", TEXT, POINTER, TEXT)
stw_graph_metadata_key = declare("stw_graph_metadata_key", TEXT, POINTER, INT)
stw_graph_set_key_map = declare("stw_graph_set_key_map", STATUS, POINTER, POINTER, TEXT, POINTER)
stw_graph_key_map = declare("stw_graph_key_map", STATUS, POINTER, POINTER, TEXT, POINTER)
stw_graph_key_map_name = declare("stw_graph_key_map_name", TEXT, POINTER, INT)
stw_graph_node_count = declare("stw_graph_node_count", INT, POINTER)
stw_graph_node_operator = declare("stw_graph_node_operator", TEXT, POINTER, INT)
stw_graph_node_name = declare("stw_graph_node_name", TEXT, POINTER, INT)
stw_graph_node_input = declare("stw_graph_node_input", TEXT, POINTER, INT, INT)
stw_graph_node_output = declare("stw_graph_node_output", TEXT, POINTER, INT, INT)
stw_graph_plan = declare("stw_graph_plan", STATUS, POINTER, POINTER, POINTER)
stw_graph_profile = declare(
    "stw_graph_profile", STATUS, POINTER, POINTER, POINTER, INT, POINTER, INT
)

# capture.h
stw_capture_begin = declare("stw_capture_begin", STATUS, POINTER)
stw_capture_input = declare("stw_capture_input", STATUS, POINTER, TEXT, POINTER, POINTER)
stw_capture_parameter = declare("stw_capture_parameter", STATUS, POINTER, TEXT, POINTER)
stw_capture_output = declare("stw_capture_output", STATUS, POINTER, TEXT, POINTER)
stw_capture_end = declare("stw_capture_end", STATUS, POINTER, POINTER)
stw_capture_cancel = declare("stw_capture_cancel", None, POINTER)
stw_context_capturing = declare("stw_context_capturing", INT, POINTER)

# key_map.h
stw_key_map_create = declare("stw_key_map_create", STATUS, POINTER, INT, POINTER, POINTER)
stw_key_map_copy = declare("stw_key_map_copy", STATUS, POINTER, POINTER, POINTER)
stw_key_map_release = declare("stw_key_map_release", None, POINTER)
stw_key_map_type = declare("stw_key_map_type", INT, POINTER)
stw_key_map_reserved_rows = declare("stw_key_map_reserved_rows", INT, POINTER)
stw_key_map_row_count = declare("stw_key_map_row_count", INT, POINTER)
stw_key_map_set_unknown_row = declare("stw_key_map_set_unknown_row", STATUS, POINTER, POINTER, INT)
stw_key_map_unknown_row = declare("stw_key_map_unknown_row", INT, POINTER, POINTER)
stw_key_map_add = declare("stw_key_map_add", STATUS, POINTER, POINTER, POINTER, POINTER)
stw_key_map_find = declare("stw_key_map_find", STATUS, POINTER, POINTER, POINTER, POINTER, POINTER)
stw_key_map_contains = declare(
    "stw_key_map_contains", STATUS, POINTER, POINTER, POINTER, POINTER, POINTER
)
stw_key_map_keys = declare("stw_key_map_keys", STATUS, POINTER, POINTER, POINTER, POINTER, POINTER)
stw_key_map_save = declare("stw_key_map_save", STATUS, POINTER, POINTER, POINTER, TEXT)
stw_key_map_load = declare("stw_key_map_load", STATUS, POINTER, POINTER, TEXT, POINTER)

# rows.h
stw_add_rows = declare(
    "stw_add_rows",
    STATUS,
    POINTER,
    POINTER,
    POINTER,
    INT,
    POINTER,
    POINTER,
    POINTER,
    POINTER,
    POINTER,
)
stw_drop_rows = declare(
    "stw_drop_rows", STATUS, POINTER, POINTER, INT, POINTER, POINTER, POINTER, POINTER
)

# optimizer.h
stw_optimizer_options_init = declare("stw_optimizer_options_init", None, POINTER, INT, INT)
stw_optimizer_create = declare(
    "stw_optimizer_create", STATUS, POINTER, POINTER, INT, POINTER, POINTER
)
stw_optimizer_release = declare("stw_optimizer_release", None, POINTER)
stw_optimizer_add_group = declare(
    "stw_optimizer_add_group", STATUS, POINTER, POINTER, POINTER, INT, POINTER
)
stw_optimizer_group_count = declare("stw_optimizer_group_count", INT, POINTER)
stw_optimizer_set_learning_rate = declare(
    "stw_optimizer_set_learning_rate", STATUS, POINTER, POINTER, INT, FLOAT
)
stw_optimizer_learning_rate = declare("stw_optimizer_learning_rate", FLOAT, POINTER, INT)
stw_optimizer_set_clip_norm = declare(
    "stw_optimizer_set_clip_norm", STATUS, POINTER, POINTER, FLOAT
)
stw_optimizer_step = declare("stw_optimizer_step", STATUS, POINTER, POINTER)
stw_optimizer_save_state = declare(
    "stw_optimizer_save_state", STATUS, POINTER, POINTER, POINTER, TEXT
)
stw_optimizer_load_state = declare(
    "stw_optimizer_load_state", STATUS, POINTER, POINTER, POINTER, TEXT
)

# onnx.h
stw_graph_load = declare("stw_graph_load", STATUS, POINTER, TEXT, POINTER)
stw_graph_load_bytes = declare("stw_graph_load_bytes", STATUS, POINTER, POINTER, INT, POINTER)
stw_graph_map = declare("stw_graph_map", STATUS, POINTER, TEXT, POINTER)
stw_graph_save = declare("stw_graph_save", STATUS, POINTER, POINTER, TEXT, POINTER)
stw_graph_save_bytes = declare("stw_graph_save_bytes", STATUS, POINTER, POINTER, POINTER)

# archive.h
stw_archive_create = declare("stw_archive_create", STATUS, POINTER, POINTER)
stw_archive_release = declare("stw_archive_release", None, POINTER)
stw_archive_set_tensor = declare("stw_archive_set_tensor", STATUS, POINTER, POINTER, TEXT, POINTER)
stw_archive_tensor = declare("stw_archive_tensor", STATUS, POINTER, POINTER, TEXT, POINTER)
stw_archive_tensor_name = declare("stw_archive_tensor_name", TEXT, POINTER, INT)
stw_archive_unreadable_name = declare("stw_archive_unreadable_name", TEXT, POINTER, INT)
stw_archive_unreadable_cause = declare("stw_archive_unreadable_cause", TEXT, POINTER, TEXT)
stw_archive_source_format = declare("stw_archive_source_format", INT, POINTER)
stw_archive_set_metadata = declare("stw_archive_set_metadata", STATUS, POINTER, POINTER, TEXT, TEXT)
stw_archive_metadata = declare("stw_archive_metadata", TEXT, POINTER, TEXT)
stw_archive_metadata_key = declare("stw_archive_metadata_key", TEXT, POINTER, INT)
stw_archive_save = declare("stw_archive_save", STATUS, POINTER, POINTER, TEXT)
stw_archive_save_bytes = declare("stw_archive_save_bytes", STATUS, POINTER, POINTER, INT, POINTER)
stw_archive_load = declare("stw_archive_load", STATUS, POINTER, TEXT, POINTER)
stw_archive_load_bytes = declare("stw_archive_load_bytes", STATUS, POINTER, POINTER, INT, POINTER)
stw_archive_map = declare("stw_archive_map", STATUS, POINTER, TEXT, POINTER)

# runtime.h
stw_set_num_threads = declare("stw_set_num_threads", STATUS, POINTER, INT)
stw_num_threads = declare("stw_num_threads", INT)
stw_memory_count = declare("stw_memory_count", INT, INT)
stw_memory_reset_peak = declare("stw_memory_reset_peak", None)
stw_memory_set_limit = declare("stw_memory_set_limit", STATUS, POINTER, INT)
stw_memory_limit = declare("stw_memory_limit", INT)
stw_memory_trim = declare("stw_memory_trim", None)
stw_simd_target_name = declare("stw_simd_target_name", TEXT, INT)
stw_simd_target = declare("stw_simd_target", TEXT)
stw_set_simd_target = declare("stw_set_simd_target", STATUS, POINTER, TEXT)
stw_backend_name = declare("stw_backend_name", TEXT, INT)
stw_backend_load = declare("stw_backend_load", STATUS, POINTER, TEXT)

# tokenizer.h
stw_tokenizer_load = declare("stw_tokenizer_load", STATUS, POINTER, TEXT, POINTER)
stw_tokenizer_load_bytes = declare(
    "stw_tokenizer_load_bytes", STATUS, POINTER, POINTER, INT, POINTER
)
stw_tokenizer_release = declare("stw_tokenizer_release", None, POINTER)
stw_tokenizer_vocabulary_size = declare("stw_tokenizer_vocabulary_size", INT, POINTER)
stw_tokenizer_vocabulary = declare(
    "stw_tokenizer_vocabulary", STATUS, POINTER, POINTER, POINTER, POINTER
)
stw_tokenizer_encode = declare(
    "stw_tokenizer_encode",
    STATUS,
    POINTER,
    POINTER,
    POINTER,
    POINTER,
    POINTER,
    POINTER,
    POINTER,
    POINTER,
    POINTER,
)
stw_tokenizer_encode_padded = declare(
    "stw_tokenizer_encode_padded",
    STATUS,
    POINTER,
    POINTER,
    POINTER,
    POINTER,
    POINTER,
    POINTER,
    POINTER,
    POINTER,
    POINTER,
    POINTER,
)

# embedder.h
stw_embedder_load = declare("stw_embedder_load", STATUS, POINTER, TEXT, POINTER)
stw_embedder_release = declare("stw_embedder_release", None, POINTER)
stw_embedder_width = declare("stw_embedder_width", INT, POINTER)
stw_embedder_embed = declare(
    "stw_embedder_embed", STATUS, POINTER, POINTER, POINTER, POINTER, POINTER
)
stw_embedder_table = declare("stw_embedder_table", STATUS, POINTER, POINTER, POINTER)
stw_embedder_trainable = declare("stw_embedder_trainable", STATUS, POINTER, POINTER, POINTER)
stw_embedder_quantize = declare("stw_embedder_quantize", STATUS, POINTER, POINTER, INT, POINTER)
stw_embedder_save = declare("stw_embedder_save", STATUS, POINTER, POINTER, TEXT)

# fasttext.h
stw_fasttext_load = declare("stw_fasttext_load", STATUS, POINTER, TEXT, POINTER)
stw_fasttext_load_bytes = declare("stw_fasttext_load_bytes", STATUS, POINTER, POINTER, INT, POINTER)
stw_fasttext_release = declare("stw_fasttext_release", None, POINTER)
stw_fasttext_width = declare("stw_fasttext_width", INT, POINTER)
stw_fasttext_labels = declare("stw_fasttext_labels", STATUS, POINTER, POINTER, POINTER, POINTER)
stw_fasttext_words = declare("stw_fasttext_words", STATUS, POINTER, POINTER, POINTER, POINTER)
stw_fasttext_predict = declare(
    "stw_fasttext_predict", STATUS, POINTER, POINTER, POINTER, POINTER, INT, FLOAT, POINTER, POINTER
)
stw_fasttext_word_vectors = declare(
    "stw_fasttext_word_vectors", STATUS, POINTER, POINTER, POINTER, POINTER, POINTER
)
stw_fasttext_embed = declare(
    "stw_fasttext_embed", STATUS, POINTER, POINTER, POINTER, POINTER, POINTER
)

# fit.h
stw_fit_advance = declare("stw_fit_advance", STATUS, POINTER, POINTER, FLOAT)
stw_fit_progress = declare("stw_fit_progress", FLOAT, POINTER)
stw_fit_release = declare("stw_fit_release", None, POINTER)

# text_classifier.h
stw_text_classifier_fit = declare("stw_text_classifier_fit", STATUS, *[POINTER] * 9)
stw_text_classifier_begin_fit = declare("stw_text_classifier_begin_fit", STATUS, *[POINTER] * 4)
stw_fit_add_texts = declare("stw_fit_add_texts", STATUS, *[POINTER] * 7)
stw_text_classifier_finish_fit = declare(
    "stw_text_classifier_finish_fit", STATUS, POINTER, POINTER, POINTER
)
stw_text_classifier_release = declare("stw_text_classifier_release", None, POINTER)
stw_text_classifier_is_multi_label = declare("stw_text_classifier_is_multi_label", INT, POINTER)
stw_text_classifier_label_count = declare("stw_text_classifier_label_count", INT, POINTER)
stw_text_classifier_labels = declare("stw_text_classifier_labels", STATUS, *[POINTER] * 4)
stw_text_classifier_predict = declare(
    "stw_text_classifier_predict", STATUS, *[POINTER] * 4, INT, FLOAT, POINTER, POINTER
)
stw_text_classifier_learn = declare("stw_text_classifier_learn", STATUS, *[POINTER] * 7)
stw_text_classifier_evaluate = declare("stw_text_classifier_evaluate", STATUS, *[POINTER] * 8)
stw_text_classifier_quantize = declare(
    "stw_text_classifier_quantize", STATUS, POINTER, POINTER, INT, POINTER
)
stw_text_classifier_save = declare("stw_text_classifier_save", STATUS, POINTER, POINTER, TEXT)
stw_text_classifier_load = declare("stw_text_classifier_load", STATUS, POINTER, TEXT, POINTER)
stw_text_classifier_to_archive = declare(
    "stw_text_classifier_to_archive", STATUS, POINTER, POINTER, POINTER
)
stw_text_classifier_from_archive = declare(
    "stw_text_classifier_from_archive", STATUS, POINTER, POINTER, POINTER
)
stw_hash_texts = declare(
    "stw_hash_texts", STATUS, POINTER, POINTER, POINTER, INT, INT, POINTER, POINTER
)

# recommender.h
stw_recommender_fit = declare("stw_recommender_fit", STATUS, *[POINTER] * 9)
stw_recommender_begin_fit = declare("stw_recommender_begin_fit", STATUS, POINTER, POINTER, POINTER)
stw_fit_add_events = declare("stw_fit_add_events", STATUS, *[POINTER] * 8)
stw_fit_add_features = declare(
    "stw_fit_add_features", STATUS, POINTER, POINTER, INT, *[POINTER] * 4
)
stw_recommender_finish_fit = declare(
    "stw_recommender_finish_fit", STATUS, POINTER, POINTER, POINTER
)
stw_recommender_release = declare("stw_recommender_release", None, POINTER)
stw_recommender_has_ratings = declare("stw_recommender_has_ratings", INT, POINTER)
stw_recommender_count = declare("stw_recommender_count", INT, POINTER, INT)
stw_recommender_ids = declare(
    "stw_recommender_ids", STATUS, POINTER, POINTER, INT, POINTER, POINTER
)
stw_recommender_contains = declare(
    "stw_recommender_contains", STATUS, POINTER, POINTER, INT, POINTER, POINTER, POINTER
)
stw_recommender_predict = declare("stw_recommender_predict", STATUS, *[POINTER] * 7)
stw_recommender_recommend = declare(
    "stw_recommender_recommend", STATUS, *[POINTER] * 6, INT, *[POINTER] * 4
)
stw_recommender_recommend_for = declare(
    "stw_recommender_recommend_for", STATUS, *[POINTER] * 8, INT, POINTER, POINTER, POINTER
)
stw_recommender_similar = declare(
    "stw_recommender_similar", STATUS, *[POINTER] * 4, INT, *[POINTER] * 4
)
stw_recommender_learn = declare("stw_recommender_learn", STATUS, *[POINTER] * 8)
stw_recommender_learn_features = declare(
    "stw_recommender_learn_features", STATUS, POINTER, POINTER, INT, *[POINTER] * 4
)
stw_recommender_forget = declare("stw_recommender_forget", STATUS, *[POINTER] * 4)
stw_recommender_drop_users = declare("stw_recommender_drop_users", STATUS, POINTER, POINTER)
stw_recommender_evaluate = declare("stw_recommender_evaluate", STATUS, *[POINTER] * 7, INT, POINTER)
stw_recommender_quantize = declare(
    "stw_recommender_quantize", STATUS, POINTER, POINTER, INT, POINTER
)
stw_recommender_save = declare("stw_recommender_save", STATUS, POINTER, POINTER, TEXT)
stw_recommender_load = declare("stw_recommender_load", STATUS, POINTER, TEXT, POINTER)
stw_recommender_to_archive = declare(
    "stw_recommender_to_archive", STATUS, POINTER, POINTER, POINTER
)
stw_recommender_from_archive = declare(
    "stw_recommender_from_archive", STATUS, POINTER, POINTER, POINTER
)
