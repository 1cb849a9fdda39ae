# Loaded by harness/native.py.
shared_module(
  'strewn-bench',
  'native/models.cpp',
  'native/streaming_copy.cpp',
  'native/timed_calls.cpp',
  dependencies: [strewn_dep, dependency('threads')],
)

# Loaded by harness/jobs.py.
shared_module('strewn-safety', 'native/safety.cpp', dependencies: [strewn_dep, dependency('threads')])

# Run by workloads/products.py.
if 'onednn' in provider_settings and 'openblas' in provider_settings
  executable(
    'products',
    'native/products.cpp',
    cpp_args: onednn_headers,
    dependencies: [strewn_dep, openblas.as_system(), onednn, openmp],
  )
endif

# Run by workloads/bindings.py.
executable('bench-from-c', 'bindings/bench.c', dependencies: strewn_dep)
