# What the command and the examples share: reading users' tables, and showing progress.
cli11 = dependency('CLI11', include_type: 'system')
tools_dependencies = [
  dependency('iconv'),
  dependency('libutf8proc'),
  cpp.find_library('csv', has_headers: 'csv.h'),
]
tools_dep = declare_dependency(
  link_with: static_library(
    'tools-common',
    'columns.cpp',
    'ids.cpp',
    'labels.cpp',
    'numbers.cpp',
    'progress_bar.cpp',
    'record_reader.cpp',
    'spreadsheet.cpp',
    'table.cpp',
    'table_header.cpp',
    'text_file.cpp',
    'unicode.cpp',
    dependencies: tools_dependencies,
  ),
  include_directories: '.',
  dependencies: tools_dependencies,
)
