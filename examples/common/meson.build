example_common_dep = declare_dependency(
  link_with: static_library('example-common', 'wordnet.cpp', dependencies: tools_dep),
  include_directories: '.',
  dependencies: tools_dep,
)

# These two are apart from the rest, so that the demo need not build them.
command_line_dep = declare_dependency(
  link_with: static_library(
    'example-command-line',
    'command_line.cpp',
    dependencies: [strewn_dep, tools_dep, cli11],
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
