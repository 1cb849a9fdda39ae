cli11 = dependency('CLI11', include_type: 'system')
common_dependencies = [
  dependency('libutf8proc'),
  meson.get_compiler('cpp').find_library('csv', has_headers: 'csv.h'),
]
example_common_dep = declare_dependency(
  link_with: static_library(
    'example-common',
    'progress_bar.cpp',
    'record_reader.cpp',
    'spreadsheet.cpp',
    'table.cpp',
    'table_header.cpp',
    'text_file.cpp',
    'unicode.cpp',
    'wordnet.cpp',
    dependencies: common_dependencies,
  ),
  include_directories: '.',
  dependencies: common_dependencies,
)

# These two are apart from the rest, so that the demo need not build them.
command_line_dep = declare_dependency(
  link_with: static_library(
    'example-command-line',
    'command_line.cpp',
    dependencies: [strewn_dep, cli11],
    override_options: ['optimization=0'],
  ),
  dependencies: [strewn_dep, example_common_dep],
)
image_dep = declare_dependency(
  link_with: static_library(
    'example-image',
    'image.cpp',
    dependencies: [dependency('stb', include_type: 'system'), dependency('libexif', include_type: 'system')],
  ),
)
