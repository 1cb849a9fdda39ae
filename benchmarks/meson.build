# Loaded by harness/native.py.
shared_module(
  'strewn-bench',
  'native/streaming_copy.cpp',
  'native/timed_calls.cpp',
  dependencies: [strewn_dep, dependency('threads')],
)

# Apart, so that only these loops may reorder their sums and use the vector `exp`.
hand_fused = static_library(
  'hand-fused',
  'native/hand_fused.cpp',
  'native/hand_fused_layers.cpp',
  cpp_args: ['-ffast-math', '-fopenmp-simd'],
  include_directories: public_include,
)

# Loaded by harness/jobs.py, also over version 0.1, so it calls nothing that is newer.
shared_module(
  'strewn-jobs',
  'native/models.cpp',
  'native/safety.cpp',
  'native/training.cpp',
  link_with: hand_fused,
  dependencies: [strewn_dep, dependency('threads'), cpp.find_library('m', required: false)],
)

# Loaded by harness/fbgemm.py, after the package that defines the kernels.
bag_threads = dependency('openmp', required: false)
if bag_threads.found()
  shared_module(
    'strewn-fbgemm',
    'native/fbgemm_bags.cpp',
    include_directories: public_include,
    dependencies: bag_threads,
  )
endif

# Run by harness/instructions.py. Its `run_tasks` comes first, and so replaces the library's.
first_definition = '-Wl,--allow-multiple-definition'
if cpp.has_link_argument(first_definition)
  executable(
    'critical-path',
    'native/critical_path.cpp',
    include_directories: [contract_include, include_directories('../lib')],
    link_args: first_definition,
    dependencies: strewn_static_dep,
  )
endif

# Run by workloads/products.py.
if 'onednn' in provider_settings and 'openblas' in provider_settings
  executable(
    'products',
    'native/products.cpp',
    cpp_args: onednn_headers,
    dependencies: [strewn_dep, openblas.as_system(), onednn, openmp],
  )
endif

# Run by workloads/exports/released.py.
executable('run-export', 'native/run_export.cpp', dependencies: strewn_dep)

# Run by workloads/bindings.py.
executable('bench-from-c', 'bindings/bench.c', dependencies: strewn_dep)
