common_dependencies = [
  dependency('libutf8proc'),
  meson.get_compiler('cpp').find_library('csv', has_headers: 'csv.h'),
]
example_common_dep = declare_dependency(
  link_with: static_library(
    'example-common',
    'progress_bar.cpp',
    'record_reader.cpp',
    'table.cpp',
    'table_header.cpp',
    'text_file.cpp',
    'unicode.cpp',
    dependencies: common_dependencies,
  ),
  include_directories: '.',
  dependencies: common_dependencies,
)
