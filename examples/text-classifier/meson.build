text_classifier = executable(
  'text-classifier',
  'commands.cpp',
  'dataset.cpp',
  'hasher.cpp',
  'labels.cpp',
  'main.cpp',
  'model.cpp',
  'model_file.cpp',
  'wordnet.cpp',
  'words.cpp',
  dependencies: [
    strewn_dep,
    example_common_dep,
    cli11,
    dependency('libxxhash').partial_dependency(compile_args: true, includes: true),
  ],
)
