# The kernels are .cpp files, so that the tests can also compile them for an emulated GPU. The slowest
# to compile come first.
cuda_device_sources = files(
  'kernels/sort_long.cpp',
  'kernels/step.cpp',
  'kernels/scatter.cpp',
  'kernels/pool.cpp',
  'kernels/search.cpp',
  'kernels/create.cpp',
  'kernels/gather.cpp',
  'kernels/groups.cpp',
  'kernels/hash_grid.cpp',
  'kernels/indices.cpp',
  'kernels/map.cpp',
  'kernels/matmul.cpp',
  'kernels/normalize.cpp',
  'kernels/order.cpp',
  'kernels/reductions.cpp',
  'kernels/scans.cpp',
  'kernels/scatter_writes.cpp',
  'kernels/sort.cpp',
  'kernels/tables.cpp',
)
cuda_host_sources = files(
  'backend.cpp',
  'toolkit/blas.cpp',
  'toolkit/device.cpp',
  'toolkit/launches.cpp',
  'toolkit/memory.cpp',
  'toolkit/results.cpp',
  'toolkit/scratch.cpp',
  'toolkit/staging.cpp',
  'toolkit/stream.cpp',
)

nvcc_wanted = get_option('gpu_emulation') or get_option('cuda').enabled()
nvcc = find_program('nvcc', required: get_option('gpu_emulation') ? true : get_option('cuda'))
if not nvcc.found()
  subdir_done()
endif
# Meson would take the copyright year for the version.
nvcc_version = run_command(nvcc, '--version', check: true).stdout().split('release ')[1].split(',')[0]
if nvcc_version.version_compare('<12.8')
  too_old = 'The CUDA module needs nvcc 12.8 or later, and this is ' + nvcc_version
  assert(not nvcc_wanted, too_old)
  warning(too_old)
  subdir_done()
endif

# A dry run prints where nvcc finds its own headers and libraries.
nvcc_settings = run_command(nvcc, '--dryrun', '-x', 'cu', '-E', '/dev/null', check: true).stderr()
cuda_include = nvcc_settings.split('INCLUDES="-I')[1].split('"')[0]
cuda_headers = ['-isystem', cuda_include]
cuda_libraries = cuda_include / '..' / 'lib'
if get_option('cuda').disabled()
  subdir_done()
endif

# A binary serves the later GPUs of its major version, and the PTX all that are newer still.
cuda_targets = []
foreach architecture : get_option('gpu_architectures')
  cuda_targets += '-gencode=arch=compute_@0@,code=sm_@0@'.format(architecture)
endforeach
cuda_targets += '-gencode=arch=compute_@0@,code=compute_@0@'.format(get_option('gpu_architectures')[-1])

cuda_objects = []
foreach source : cuda_device_sources
  cuda_objects += custom_target(
    input: source,
    output: ['@BASENAME@.o', '@BASENAME@.report'],
    depfile: '@BASENAME@.d',
    command: [
      # What ptxas says of each kernel's registers is kept for the tests.
      ['sh', '-c', 'report=$1; shift; "$@" 2>"$report" || ! cat "$report"', 'sh', '@OUTPUT1@'],
      nvcc,
      ['-ccbin', cpp.cmd_array()[-1], '-x', 'cu', '-std=c++20', '-O2', '-Xcompiler=-fPIC,-fvisibility=hidden'],
      ['--extended-lambda', '--expt-relaxed-constexpr', '--Werror=cross-execution-space-call,ext-lambda-captures-this'],
      # Products and sums fuse only where the source says so, as in the emulation.
      '--fmad=false',
      '--resource-usage',
      get_option('gpu_line_info') ? ['-lineinfo'] : [],
      cuda_targets,
      ['-I', meson.project_source_root() / 'include', '-I', meson.project_source_root() / 'backends'],
      ['-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT0@'],
    ],
  )[0]
endforeach

module_settings += {
  'cuda': {
    'link_whole': static_library(
      'strewn-cuda',
      cuda_host_sources,
      cuda_objects,
      cpp_args: cuda_headers,
      include_directories: contract_include,
      implicit_include_directories: false,
      gnu_symbol_visibility: 'inlineshidden',
      install: true,
    ),
    'dependencies': [
      cpp.find_library('cudart_static', dirs: cuda_libraries, static: true),
      cpp.find_library('rt'),
      system_libraries,
    ],
    # For cuBLAS.
    'build_rpath': cuda_libraries,
    'install_rpath': cuda_libraries,
  },
}
