openblas = dependency('openblas', required: get_option('openblas'))
if openblas.found()
  openblas_archive = cpp.find_library(
    'openblas',
    static: true,
    dirs: openblas.get_variable('libdir'),
    required: get_option('openblas'),
  )
  if openblas_archive.found()
    openblas_headers = openblas.partial_dependency(compile_args: true, includes: true).as_system()
    # For programs that may not load modules. They link OpenBLAS's archive too.
    openblas_static = static_library(
      'strewn-openblas',
      'buffers.cpp',
      'openblas.cpp',
      include_directories: contract_include,
      dependencies: openblas_headers,
      gnu_symbol_visibility: 'inlineshidden',
      install: true,
    )
    own_buffers = declare_dependency(
      link_args: cpp.get_supported_link_arguments('-Wl,--wrap=blas_memory_alloc,--wrap=blas_memory_free'),
    )
    provider_settings += {
      'openblas': {'link_whole': openblas_static, 'dependencies': [openblas_archive, own_buffers, threads]},
    }
  endif
endif
