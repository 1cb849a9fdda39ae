text_classifier = executable(
  'text-classifier',
  'commands.cpp',
  'dataset.cpp',
  'network.cpp',
  mpi.found() ? 'mpi_team.cpp' : 'no_mpi_team.cpp',
  cpp_args: '-DXXH_INLINE_ALL',
  # Optimising the parser of arguments would double the time of the build.
  link_with: static_library(
    'classifier-main',
    'main.cpp',
    dependencies: [strewn_dep, example_common_dep, cli11],
    override_options: ['optimization=0'],
  ),
  dependencies: [
    mpi.found() ? strewn_mpi_dep : strewn_dep,
    example_common_dep,
    dependency('libxxhash').partial_dependency(compile_args: true, includes: true),
  ],
)
