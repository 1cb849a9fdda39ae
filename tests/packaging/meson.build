check = find_program('check.sh')
headers = meson.project_source_root() / 'include'

test('only the functions of the headers are exported', check, args: ['exports', libstrewn, headers])
test('each header compiles alone as C99', check, args: ['c99', headers] + meson.get_compiler('c').cmd_array())
test(
  'every operator has a conformance case',
  check,
  args: ['coverage', conformance_tests, meson.project_source_root() / 'docs' / 'operators.md'],
)
# Sanitizers and unoptimised code are larger, and nobody ships them.
if get_option('b_sanitize') == 'none' and get_option('optimization') in ['2', '3', 's']
  test('the stripped library is at most 3 MB', check, args: ['size', libstrewn, '3000000'])
endif
