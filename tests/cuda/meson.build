if 'cuda' in modules and not sanitized
  test(
    'the compiled CUDA module',
    pytest,
    args: pytest_options + files('test_module.py'),
    env: {'STREWN_BUILD_DIR': meson.project_build_root()},
    depends: [modules['cuda'], hello],
    suite: 'cuda',
    timeout: 300,
  )
endif

if not get_option('gpu_emulation')
  subdir_done()
endif

# AddressSanitizer's search for frames that have returned loses track of the threads' own stacks.
own_stacks = sanitized ? ['--param=asan-use-after-return=0'] : []
emulated = {
  'cpp_args': cuda_headers + own_stacks + [
    '-fno-strict-aliasing',
    '-ffp-contract=off',
    '-DSTW_MOST_NARROW=60000',
    '-DSTW_WINDOW_SCORES=4096',
  ],
  'include_directories': [include_directories('emulator/include'), contract_include],
  'implicit_include_directories': false,
}
# Under this name, it is also what the backend finds when it loads cuBLAS.
emulator = shared_library(
  'cublas',
  'emulator/capture.cpp',
  'emulator/cublas.cpp',
  'emulator/devices.cpp',
  'emulator/graphs.cpp',
  'emulator/memory.cpp',
  'emulator/streams.cpp',
  kwargs: emulated,
  # The scheduler would take much of the time if it were checked too.
  link_whole: static_library(
    'scheduler',
    'emulator/threads.cpp',
    kwargs: emulated + {'cpp_args': cuda_headers + ['-O2', '-fno-sanitize=all']},
  ),
  soversion: cpp.get_define('CUBLAS_VER_MAJOR', prefix: '#include <cublas_v2.h>', args: cuda_headers),
  dependencies: [dependency('boost', modules: 'context'), system_libraries],
)
emulated_cuda = shared_module(
  'strewn-cuda',
  cuda_device_sources,
  cuda_host_sources,
  kwargs: emulated,
  link_with: emulator,
  link_args: export_arguments,
)
emulated_tests = executable(
  'emulated_tests',
  'budgets.cpp',
  'emulated.cpp',
  'guest.cpp',
  cpp_args: cuda_headers,
  kwargs: test_program + {
    'include_directories': [tests_include, include_directories('emulator/include')],
    'link_with': emulator,
  },
)

on_device = test_environment + {'STREWN_TEST_BACKEND': emulated_cuda.full_path(), 'STREWN_TEST_DEVICE': 'cuda'}
on_emulator = {'env': on_device, 'depends': emulated_cuda, 'suite': 'cuda', 'timeout': 360}
# Each block then has bounds of its own, and starts as garbage.
uncached = on_emulator + {'env': on_device + {'STREWN_CUDA_NO_CACHE': '1'}}
# In two halves, by source file.
half = ['[#reduction]', '[#scatter]', '[#segment]']
test('emulated conformance 1', conformance_tests, args: ['-#', ','.join(half)], kwargs: uncached)
test('emulated conformance 2', conformance_tests, args: ['-#', '~' + '~'.join(half)], kwargs: uncached)
test('emulated device', device_tests, kwargs: uncached)
test('emulated reuse of memory', device_tests, args: ['-#', '[#graphs],[#late_faults],[#transfers]'], kwargs: on_emulator)
test('emulated streams', emulated_tests, args: '~[uncached]', kwargs: on_emulator)
test('emulated allocations', emulated_tests, args: '[uncached]', kwargs: uncached)
test(
  'emulated examples',
  pytest,
  args: pytest_options + files('../examples/test_devices.py'),
  kwargs: on_emulator + {'depends': [emulated_cuda, hello, text_classifier, neural_image, nerf, gcn, fashion_mnist, edge_trainer]},
)
