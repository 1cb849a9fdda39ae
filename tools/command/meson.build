cli11 = dependency('CLI11', include_type: 'system')

# It only parses its arguments and calls the library, so a quick build matters more than its speed.
strewn_command = executable(
  'strewn',
  'bench.cpp',
  'info.cpp',
  'inputs.cpp',
  'inspect.cpp',
  'literal.cpp',
  'made_up.cpp',
  'main.cpp',
  'model.cpp',
  'quantize.cpp',
  'run.cpp',
  'sources.cpp',
  'table_names.cpp',
  'text.cpp',
  dependencies: [strewn_dep, cli11, dependency('nlohmann_json', include_type: 'system')],
  override_options: ['optimization=0'],
  install: true,
  install_rpath: '$ORIGIN/..' / get_option('libdir'),
)
