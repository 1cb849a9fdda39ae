model_library = {'include_directories': [contract_include, '..'], 'dependencies': threads}

model_libraries = [
  static_library(
    'serving',
    'fasttext/dictionary.cpp',
    'fasttext/matrix.cpp',
    'fasttext/model.cpp',
    'fasttext/output_layer.cpp',
    'static_embedder.cpp',
    kwargs: model_library + between_kernels,
  ),
  static_library(
    'model_parts',
    '../api/fit.cpp',
    '../api/models.cpp',
    'common/array.cpp',
    'common/fit.cpp',
    'common/id_index.cpp',
    'common/ids.cpp',
    'common/model_file.cpp',
    'common/table.cpp',
    kwargs: model_library + between_kernels,
  ),
  static_library(
    'models',
    '../api/embedder.cpp',
    '../api/fasttext.cpp',
    'embedder.cpp',
    'folder.cpp',
    'head.cpp',
    'static_folder.cpp',
    get_option('onnx') ? ['encoder.cpp', 'encoder_settings.cpp', 'token_pooling.cpp'] : 'no_encoder.cpp',
    kwargs: model_library + for_size,
  ),
]
