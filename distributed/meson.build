# Programs link this library, which works through the C API. The core knows nothing of it.
mpi = dependency('ompi-c', required: get_option('mpi').require(not meson.is_cross_build()), include_type: 'system')
if not mpi.found()
  subdir_done()
endif

mpi_include = include_directories('include')
libstrewn_mpi = library(
  'strewn-mpi',
  'api.cpp',
  'call.cpp',
  'checkpoint.cpp',
  'failure.cpp',
  'job.cpp',
  'route.cpp',
  'step.cpp',
  'tables.cpp',
  'threads.cpp',
  cpp_args: ['-DOMPI_SKIP_MPICXX', '-DSTREWN_VERSION="@0@"'.format(meson.project_version())],
  include_directories: [contract_include, mpi_include],
  dependencies: [strewn_dep, mpi],
  link_args: has_version_scripts ? '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map' : [],
  link_depends: 'exports.map',
  install_rpath: '$ORIGIN',
  version: meson.project_version(),
  soversion: soversion,
  install: true,
  kwargs: for_speed,
)
strewn_mpi_dep = declare_dependency(link_with: libstrewn_mpi, include_directories: mpi_include, dependencies: strewn_dep)
meson.override_dependency('strewn-mpi', strewn_mpi_dep)

install_subdir('include/strewn', install_dir: get_option('includedir'))
import('pkgconfig').generate(
  name: 'strewn-mpi',
  description: 'Data-parallel training and sharded tables for Strewn',
  libraries: ['-L${libdir}', '-lstrewn-mpi'],
  requires: 'strewn = ' + meson.project_version(),
  requires_private: 'ompi-c',
)
