key_library = {
  'include_directories': [contract_include, '..'],
  'dependencies': dependency('libxxhash').partial_dependency(compile_args: true, includes: true),
}

# Lookups are compiled for speed, and the rest for size.
key_libraries = [
  static_library('key_set', 'key_set.cpp', kwargs: key_library + for_speed),
  static_library(
    'keys',
    '../api/key_map.cpp',
    '../api/rows.cpp',
    'batch.cpp',
    'checkpoint.cpp',
    'kept_map.cpp',
    'key_map.cpp',
    'rows.cpp',
    'stored.cpp',
    kwargs: key_library + for_size,
  ),
]
