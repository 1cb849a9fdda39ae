# A sanitizer calls some of these functions before it is ready for instrumented code.
system_stand_in = static_library(
  'system_stand_in',
  'system.cpp',
  cpp_args: ['-fno-sanitize=all', '-U_FILE_OFFSET_BITS', '-U_FORTIFY_SOURCE'],
)
robustness_tests = executable(
  'robustness_tests',
  'arguments.cpp',
  'files.cpp',
  'load.cpp',
  'recommender.cpp',
  'sweep.cpp',
  'text.cpp',
  'text_classifier.cpp',
  'training.cpp',
  link_whole: system_stand_in,
  export_dynamic: true,
  kwargs: test_program,
)
test('robustness', robustness_tests, depends: providers, timeout: 300, priority: 1)

module_programs = [
  shared_module('broken_module', 'broken_module.c', include_directories: contract_include),
  executable('multiply', 'multiply.cpp', dependencies: strewn_dep, override_options: quick),
]
test('broken modules', pytest, args: pytest_options + files('test_modules.py'), env: test_environment, depends: module_programs)

# A sanitizer needs more address space than the cap.
if not sanitized
  test('bulk', pytest, args: pytest_options + files('test_bulk.py'), env: test_environment, depends: libstrewn, timeout: 300,
    priority: 1)
endif
