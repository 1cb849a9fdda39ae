# oneDNN has no pkg-config file. With `onednn_prefix`, the module also runs against that copy.
onednn_prefix = get_option('onednn_prefix')
onednn_folders = onednn_prefix == '' ? [] : [onednn_prefix / 'lib']
onednn_headers = onednn_prefix == '' ? [] : ['-isystem', onednn_prefix / 'include']
onednn = cpp.find_library(
  'dnnl',
  dirs: onednn_folders,
  has_headers: 'dnnl.hpp',
  header_args: onednn_headers,
  required: get_option('onednn'),
)
openmp = dependency('openmp', required: get_option('onednn'))
if onednn.found() and openmp.found()
  provider_settings += {
    'onednn': {
      'link_whole': static_library(
        'strewn-onednn',
        'byte_matmul.cpp',
        'onednn.cpp',
        'primitives.cpp',
        cpp_args: onednn_headers + ['-fopenmp-simd'],
        include_directories: contract_include,
        implicit_include_directories: false,
        gnu_symbol_visibility: 'inlineshidden',
        install: true,
      ),
      'dependencies': [onednn, openmp, threads, dependency('dl')],
      'install_rpath': ':'.join(onednn_folders),
    },
  }
endif
