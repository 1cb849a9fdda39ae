key_library = {
  'include_directories': [contract_include, '..'],
  'dependencies': dependency('libxxhash').partial_dependency(compile_args: true, includes: true),
  'gnu_symbol_visibility': 'inlineshidden',
}

# Lookups are compiled for speed, and the rest for size.
key_libraries = [
  static_library('key_set', 'key_set.cpp', override_options: compact, kwargs: key_library),
  static_library(
    'keys',
    '../api/key_map.cpp',
    '../api/rows.cpp',
    'batch.cpp',
    'key_map.cpp',
    'rows.cpp',
    'stored.cpp',
    override_options: get_option('optimization') == '0' ? [] : ['optimization=s'],
    kwargs: key_library,
  ),
]
