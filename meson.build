project(
  'strewn',
  'c',
  'cpp',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  # Most of a file's time goes to the standard headers, so a target is compiled as one file. Names
  # that are local to a file must therefore differ within a target. -Dunity=off rebuilds less.
  default_options: [
    'buildtype=release',
    'c_std=c99',
    'cpp_std=c++20',
    'warning_level=2',
    'unity=on',
    'unity_size=100',
  ],
)

# Every release keeps the ABI, so this stays as it is.
soversion = '0'

cpp = meson.get_compiler('cpp')
wasm = host_machine.system() == 'emscripten'
windows = host_machine.system() == 'windows'
# Fields that a designated initializer leaves out are meant to be zero.
add_project_arguments('-Wno-missing-field-initializers', language: 'cpp')
# GCC 12 can rewrite a loop's addresses as offsets from null, then take the loop for unreachable and
# drop every call of its function. The f64 gradient of `hash_grid` shows it.
if cpp.get_id() == 'gcc'
  add_project_arguments('-fno-delete-null-pointer-checks', language: 'cpp')
endif
if windows
  # GCC keeps AVX vectors on a stack that Windows aligns to only 16 bytes, and a whole target has
  # more sections than a plain object file holds.
  add_project_arguments(
    cpp.get_supported_arguments('-Wa,-muse-unaligned-vector-move', '-Wa,-mbig-obj'),
    '-D_FILE_OFFSET_BITS=64',
    language: 'cpp',
  )
endif
shared_headers = []
if meson.is_cross_build()
  subdir('cross')
endif

optimized = get_option('optimization') in ['2', '3', 's']
compact = get_option('optimization') == '3' ? ['optimization=2'] : []
for_speed = {'override_options': compact, 'gnu_symbol_visibility': 'inlineshidden'}
for_size = for_speed + {'override_options': optimized ? ['optimization=s'] : []}
between_kernels = for_speed
# A page downloads all of it, so there only the kernels are compiled for speed.
if wasm
  between_kernels = for_size
  for_size += {'cpp_args': '-Oz'}
endif

threads = wasm ? declare_dependency() : dependency('threads')
zlib = dependency('zlib')
system_libraries = [threads, zlib]
if get_option('modules') and not windows
  system_libraries += dependency('dl')
endif
public_include = include_directories('include')
contract_include = include_directories('include', 'backends')
# Tried on the modules' list, since the others name functions that a trial program lacks.
export_arguments = cpp.get_supported_link_arguments(
  '-Wl,--version-script=' + meson.project_source_root() / 'backends/contract/exports.map',
)
has_version_scripts = export_arguments.length() > 0

subdir('backends/cpu')
subdir('lib')
subdir('lib/io')
subdir('lib/keys')
provider_settings = {}
subdir('backends/openblas')
subdir('backends/onednn')
module_settings = provider_settings
if get_option('modules')
  subdir('backends/cuda')
endif

core_parts = [runtime, running, system, cold, planning, cpu_backend, file_formats, key_libraries]
parts = core_parts
if get_option('onnx')
  subdir('lib/onnx')
  parts += [onnx_reading, onnx_importing, graph_building, onnx_writing]
endif
if get_option('text')
  subdir('lib/text')
  parts += text_libraries
endif
if get_option('text') and get_option('models')
  subdir('lib/models')
  parts += model_libraries
endif
libstrewn_static = static_library('strewn', link_whole: parts, install: true)
strewn_static_dep = declare_dependency(
  link_with: libstrewn_static,
  include_directories: public_include,
  dependencies: system_libraries,
)
if get_option('default_library') == 'static'
  libstrewn = libstrewn_static
  strewn_dep = strewn_static_dep
else
  # The library is never unloaded, since its threads and fork handlers outlive any caller.
  export_map = meson.project_source_root() / 'lib/api/exports.map'
  library_arguments = [
    has_version_scripts ? '-Wl,--version-script=' + export_map : [],
    cpp.get_supported_link_arguments('-Wl,-z,nodelete', '-Wl,--gc-sections'),
  ]
  libstrewn = shared_library(
    'strewn',
    link_whole: parts,
    link_args: library_arguments,
    link_depends: export_map,
    dependencies: system_libraries,
    version: meson.project_version(),
    soversion: soversion,
    install: true,
  )
  strewn_dep = declare_dependency(link_with: libstrewn, include_directories: public_include)
endif

# Modules are defined here so that they lie beside the library in the build folder too.
modules = {}
providers = []
foreach name, settings : get_option('modules') ? module_settings : {}
  modules += {name: shared_module('strewn-' + name, kwargs: settings, link_args: export_arguments, install: true)}
  providers += name in provider_settings ? modules[name] : []
endforeach

meson.override_dependency('strewn', strewn_dep)

subdir('packaging')
subdir('distributed')
# A project that includes this one needs only the libraries.
# The programs below need all of the library.
if meson.is_subproject() or not (get_option('onnx') and get_option('text') and get_option('models'))
  subdir_done()
endif
if get_option('command') or (get_option('examples') and not meson.is_cross_build())
  subdir('tools/common')
endif
if get_option('command')
  subdir('tools/command')
endif
foreach part : ['examples', 'tests', 'benchmarks']
  if get_option(part)
    subdir(part)
  endif
endforeach
