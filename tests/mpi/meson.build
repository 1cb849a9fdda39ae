mpi_tests = executable(
  'mpi_tests',
  'checkpoints.cpp',
  'collectives.cpp',
  'failures.cpp',
  'training.cpp',
  'world.cpp',
  kwargs: test_program + {'dependencies': [test_support, strewn_mpi_dep, catch_dep, catch_main]},
)
mpi_trainer = executable('trainer', 'trainer.c', dependencies: [strewn_mpi_dep, mpi])
mpi_thread_levels = executable('thread_levels', 'thread_levels.c', dependencies: [strewn_mpi_dep, mpi, dependency('threads')])

foreach topic : ['ranks', 'classifier', 'manual']
  test(
    'mpi-' + topic,
    pytest,
    args: pytest_options + files('test_@0@.py'.format(topic)),
    env: {'STREWN_BUILD_DIR': meson.project_build_root()},
    depends: [mpi_tests, mpi_trainer, mpi_thread_levels, text_classifier],
    suite: 'mpi',
    is_parallel: false,
    timeout: 600,
  )
endforeach
