fashion_mnist = executable(
  'fashion-mnist',
  'idx_file.cpp',
  'main.cpp',
  dependencies: [command_line_dep, dependency('zlib')],
)
