# The headers, and the files by which pkg-config and CMake find an installed Strewn.
install_subdir('../include/strewn', install_dir: get_option('includedir'))

import('pkgconfig').generate(
  name: 'strewn',
  description: 'A small tensor runtime for models made of table lookups',
  libraries: ['-L${libdir}', '-lstrewn'],
  libraries_private: ['-lstdc++', '-lm', '-pthread', '-ldl', '-lz'],
)

# The package finds its prefix from its own place, so an installation can be moved.
cmake_folder = get_option('libdir') / 'cmake/strewn'
up_to_prefix = []
foreach folder : cmake_folder.split('/')
  up_to_prefix += '..'
endforeach
cmake_values = {
  'VERSION': meson.project_version(),
  'UP_TO_PREFIX': '/'.join(up_to_prefix),
  'INCLUDE_FOLDER': get_option('includedir'),
  'IS_STATIC': get_option('default_library') == 'static' ? 'ON' : 'OFF',
}
foreach name : ['strewn-config.cmake', 'strewn-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    format: 'cmake@',
    configuration: cmake_values,
    install_dir: cmake_folder,
  )
endforeach
