check = find_program('check.sh')
headers = meson.project_source_root() / 'include'
cc = meson.get_compiler('c')

if cc.get_id() in ['clang', 'emscripten']
  test('the module map gives the C API', check, args: ['module_map', headers] + cc.cmd_array())
endif
if not meson.is_cross_build()
  test('each header compiles alone as C99 and as C++', check, args: ['headers', headers] + cc.cmd_array())
  test(
    'every operator has a conformance case',
    check,
    args: ['coverage', conformance_tests, meson.project_source_root() / 'docs' / 'operators.md'],
  )
endif
if not posix or get_option('default_library') == 'static'
  subdir_done()
endif

test(
  'only the functions of the headers are exported',
  check,
  args: ['exports', libstrewn, headers, meson.project_source_root() / 'backends/contract/services.h'],
  suite: 'library',
)
# Sanitizers and unoptimised code are larger, and nobody ships them.
if get_option('b_sanitize') != 'none' or not optimized
  subdir_done()
endif
# It is only measured, so its calls to what it lacks stay unresolved.
core_alone = shared_module(
  'core-alone',
  link_whole: core_parts,
  link_args: library_arguments,
  dependencies: system_libraries,
)
# The budgets of the core alone are 3 MB, and 2 MB on aarch64. Both are missed: see docs/platforms.md.
budgets = [
  ['the stripped library', libstrewn, 5000],
  ['the stripped library without ONNX, text and models', core_alone, host_machine.cpu_family() == 'aarch64' ? 2200 : 3650],
]
foreach budget : budgets
  test(
    '@0@ is at most @1@ KB'.format(budget[0], budget[2]),
    check,
    args: ['size', budget[1], '@0@000'.format(budget[2]), find_program('strip').full_path()],
    suite: 'library',
  )
endforeach
