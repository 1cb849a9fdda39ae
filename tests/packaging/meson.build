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
if get_option('b_sanitize') == 'none' and get_option('optimization') in ['2', '3', 's']
  megabytes = host_machine.cpu_family() == 'aarch64' ? 2 : 3
  test(
    f'the stripped library is at most @megabytes@ MB',
    check,
    args: ['size', libstrewn, f'@megabytes@000000', find_program('strip').full_path()],
    suite: 'library',
  )
endif
