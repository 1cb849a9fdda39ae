arguments_for = {}
# A page downloads all of the library, and link-time optimisation shrinks it. The kernels, which use
# Highway, would get slower, and the tests would link for minutes. These flags are not in wasm.ini,
# where Meson's trial programs would have Emscripten rebuild its own libraries for them.
if wasm
  add_project_arguments('-flto', '-DNDEBUG', '-fno-c++-static-destructors', language: 'cpp')
  arguments_for = {'libhwy': '-fno-lto', 'catch2': '-fno-lto'}
endif

# These packages are headers alone, so the build machine's copies serve every target. They are linked
# into the build folder one by one, which keeps that machine's other headers out of sight.
header_packages = {
  'libhwy': 'hwy',
  'dlpack': 'dlpack',
  'nlohmann_json': 'nlohmann',
  'protozero': 'protozero',
  'libxxhash': 'xxhash.h',
  'catch2': 'catch2',
  'CLI11': 'CLI',
}
foreach package, name : header_packages
  foreach folder : get_option('header_folders')
    if import('fs').exists(folder / name)
      run_command('ln', '-sf', folder / name, meson.current_build_dir(), check: true)
      meson.override_dependency(package, declare_dependency(compile_args: arguments_for.get(package, [])))
      break
    endif
  endforeach
endforeach
shared_headers = ['-isystem', meson.current_build_dir()]
add_project_arguments(shared_headers, language: 'cpp')
