# The CUDA module alone, for the kit's `rebuild`: the whole project needs packages that a GPU machine
# lacks. The packer puts this file at the kit's root. The sources and nvcc's flags are those of
# backends/cuda/meson.build, and this gives it what the project's root does.
project('strewn-gpu-kit', 'cpp', meson_version: '>=1.0.0', default_options: ['buildtype=release', 'cpp_std=c++20'])

cpp = meson.get_compiler('cpp')
# The project's own meson.build names the fault of GCC that this avoids.
add_project_arguments('-fno-delete-null-pointer-checks', language: 'cpp')
contract_include = include_directories('include', 'backends')
system_libraries = [dependency('threads'), dependency('dl')]
module_settings = {}

subdir('backends/cuda')
shared_module(
  'strewn-cuda',
  kwargs: module_settings['cuda'],
  link_args: '-Wl,--version-script=' + meson.project_source_root() / 'backends/contract/exports.map',
)
