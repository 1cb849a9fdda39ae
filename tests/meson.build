# The library keeps the build's options. The reference loops need some speed, and the cases none.
tests_include = include_directories('.')
catch_dep = dependency('catch2')
posix = not wasm and not windows
quick = ['optimization=0', 'debug=false']
sanitized = get_option('b_sanitize') != 'none'
# A sanitizer checks the library, and would spend most of its time on the loops that judge it.
unchecked = sanitized ? ['-fno-sanitize=all'] : []

# Catch2's `main` takes half a minute to compile, and Debian has it ready.
catch_main = cpp.find_library('Catch2WithMain', required: false)
if meson.is_cross_build() or not catch_main.found()
  catch_main = declare_dependency(
    link_with: static_library('catch_main', 'main.cpp', dependencies: catch_dep, cpp_args: unchecked, override_options: quick),
  )
endif

support_sources = files(
  'harness/captured.cpp',
  'harness/case.cpp',
  'harness/conform.cpp',
  'harness/derivatives.cpp',
  'harness/expectation.cpp',
  'harness/experiment.cpp',
  'harness/layout.cpp',
  'harness/trial.cpp',
  'reference/dense.cpp',
  'reference/embedding.cpp',
  'reference/fields.cpp',
  'reference/indexing.cpp',
  'reference/normalization.cpp',
  'reference/optimizer.cpp',
  'reference/order.cpp',
  'reference/search.cpp',
  'reference/segments.cpp',
  'support/array.cpp',
  'support/device.cpp',
  'support/draw.cpp',
  'support/exchange.cpp',
  'support/failure.cpp',
  'support/files.cpp',
  'support/fixture.cpp',
  'support/numbers.cpp',
  'support/text_models.cpp',
)
support_sources += posix ? files('support/process.cpp') : []

# What every backend must pass.
case_sources = files(
  'conformance/arithmetic.cpp',
  'conformance/beyond_cache.cpp',
  'conformance/shared_scatters.cpp',
  'conformance/widths.cpp',
  'conformance/creation.cpp',
  'conformance/embedding.cpp',
  'conformance/fields.cpp',
  'conformance/functions.cpp',
  'conformance/gather.cpp',
  'conformance/graphs.cpp',
  'conformance/layout.cpp',
  'conformance/long_lists.cpp',
  'conformance/loss.cpp',
  'conformance/matmul.cpp',
  'conformance/normalization.cpp',
  'conformance/optimizers.cpp',
  'conformance/order.cpp',
  'conformance/packed_products.cpp',
  'conformance/random.cpp',
  'conformance/reduction.cpp',
  'conformance/scatter.cpp',
  'conformance/search.cpp',
  'conformance/segment.cpp',
  'semantics/bad_gradients.cpp',
  'semantics/bags.cpp',
  'semantics/combined_gradients.cpp',
  'semantics/dense.cpp',
  'semantics/fields.cpp',
  'semantics/index_range.cpp',
  'semantics/numbers.cpp',
  'semantics/optimizers.cpp',
  'semantics/quantized.cpp',
  'semantics/repeated_indices.cpp',
  'semantics/search.cpp',
  'semantics/sorting.cpp',
  'semantics/stochastic_rounding.cpp',
  'semantics/table_views.cpp',
)
case_sources += host_machine.cpu_family() in ['aarch64', 'wasm32'] ? files('platforms/vectors.cpp') : []

# No sanitizer checks these two, so a sanitized build can take those of a plain one.
plain = get_option('plain_build')
if plain == ''
  judge = {'cpp_args': unchecked, 'dependencies': [strewn_dep, catch_dep], 'include_directories': tests_include}
  test_support = declare_dependency(
    link_with: static_library('test_support', support_sources, kwargs: judge, override_options: ['optimization=1', 'debug=false']),
  )
  conformance_cases = declare_dependency(
    link_whole: static_library('conformance_cases', case_sources, kwargs: judge, override_options: quick),
  )
else
  test_support = cpp.find_library('test_support', dirs: plain / 'tests', static: true)
  plain_cases = plain / 'tests/libconformance_cases.a'
  conformance_cases = declare_dependency(link_args: f'-Wl,--whole-archive,@plain_cases@,--no-whole-archive')
endif

# Node gives a program its own files and, through this script, its environment.
in_node = [
  '-sNODERAWFS',
  '-sALLOW_MEMORY_GROWTH',
  '-sSTACK_SIZE=1MB',
  '-sEXIT_RUNTIME',
  '-sEXPORTED_RUNTIME_METHODS=ENV',
  '--pre-js=' + meson.current_source_dir() / 'platforms/environment.js',
]

test_program = {
  'link_args': wasm ? in_node : [],
  'dependencies': [test_support, strewn_dep, catch_dep, catch_main, system_libraries],
  'include_directories': tests_include,
  'override_options': quick,
}

conformance_tests = executable(
  'conformance_tests',
  link_depends: plain == '' ? [] : plain_cases,
  kwargs: test_program + {'dependencies': [conformance_cases] + test_program['dependencies']},
)

if wasm
  system_tests = ['runtime/wasm/address_space.cpp']
elif windows
  system_tests = ['runtime/windows/saving.cpp']
else
  system_tests = [
    'runtime/posix/huge_tensors.cpp',
    'runtime/posix/processes.cpp',
    'runtime/posix/providers.cpp',
    'runtime/posix/saving.cpp',
  ]
endif

runtime_tests = executable(
  'runtime_tests',
  'runtime/archives.cpp',
  'runtime/autograd.cpp',
  'runtime/bad_arguments.cpp',
  'runtime/checkpoints.cpp',
  'runtime/compiled.cpp',
  'runtime/context.cpp',
  'runtime/damaged_files.cpp',
  'runtime/dlpack.cpp',
  'runtime/extremes.cpp',
  'runtime/foreign_files.cpp',
  'runtime/graph_key_maps.cpp',
  'runtime/graphs.cpp',
  'runtime/handles.cpp',
  'runtime/heap_count.cpp',
  'runtime/key_maps.cpp',
  'runtime/memory.cpp',
  'runtime/optimizers.cpp',
  'runtime/pending.cpp',
  'runtime/random_program.cpp',
  'runtime/ready_made_wrappers.cpp',
  'runtime/recommender.cpp',
  'runtime/snapshots.cpp',
  'runtime/tensors.cpp',
  'runtime/text.cpp',
  'runtime/text_classifier.cpp',
  'runtime/text_classifier_files.cpp',
  'runtime/wrappers.cpp',
  get_option('threads') ? ['runtime/learning_while_serving.cpp', 'runtime/threads.cpp'] : [],
  system_tests,
  kwargs: test_program,
)

test_environment = {
  'STREWN_BUILD_DIR': meson.project_build_root(),
  'STREWN_TEST_PROVIDERS': ' '.join(provider_settings.keys()),
}
test('conformance', conformance_tests, env: test_environment, depends: providers, timeout: 600, priority: 1,
  suite: 'library')
test('runtime', runtime_tests, args: get_option('threads') ? [] : '~[threads]', env: test_environment,
  depends: providers, timeout: 300, workdir: meson.project_source_root())
if get_option('threads')
  pool_tests = executable('pool_tests', 'runtime/pool.cpp',
    kwargs: test_program + {'include_directories': [tests_include, contract_include]})
  test('pool', pool_tests, timeout: 120)
endif

subdir('platforms')
if posix and get_option('modules')
  subdir('device')
endif
subdir('packaging')

# The rest run the built programs themselves.
if meson.is_cross_build() or not posix or not get_option('modules') or not get_option('examples')
  subdir_done()
endif
pytest = find_program('pytest-3', 'pytest', required: false)
pytest_options = ['-qrs', '-p', 'no:cacheprovider']
if not pytest.found()
  test('programs', find_program('sh'), args: ['-c', 'echo "SKIPPED: pytest is missing"; exit 77'])
  subdir_done()
endif

subdir('examples')
subdir('cuda')
if host_machine.system() == 'linux' and get_option('threads') and get_option('default_library') != 'static'
  subdir('robustness')
  if not sanitized
    subdir('compatibility')
  endif
endif
if mpi.found()
  subdir('mpi')
endif
