# What differs between systems is chosen here, a file at a time. The rest of the library compiles
# to the same code with or without threads and modules.
family = windows ? 'windows' : 'posix'
if wasm and (get_option('threads') or get_option('modules'))
  error('WebAssembly needs -Dthreads=false and -Dmodules=false, as cross/wasm.ini sets them.')
endif

system = static_library(
  'system',
  family / 'files.cpp',
  (wasm ? 'wasm' : family) / 'memory.cpp',
  (wasm or windows ? 'none' : 'posix') / 'fork.cpp',
  get_option('threads') ? ['../threads.cpp', family / 'threads.cpp'] : 'none/threads.cpp',
  get_option('threads') and not windows ? 'posix/cpu_quota.cpp' : [],
  get_option('modules') ? ['../modules.cpp', family / 'loader.cpp'] : 'none/modules.cpp',
  include_directories: [contract_include, include_directories('../..')],
  implicit_include_directories: false,
  dependencies: threads,
  kwargs: between_kernels,
)
