mock_device = shared_module(
  'strewn-mock',
  'mock_device.cpp',
  include_directories: contract_include,
  link_with: cpu_backend,
  link_args: export_arguments,
  override_options: quick,
)
device_environment = test_environment + {
  'STREWN_TEST_BACKEND': mock_device.full_path(),
  'STREWN_TEST_DEVICE': 'mock',
}
test(
  'conformance on a mock device',
  conformance_tests,
  # Its kernels are the CPU's, which the full suite has checked.
  env: device_environment + {'STREWN_TEST_ONE_IN': '5'},
  depends: mock_device,
  suite: 'mock',
  timeout: 600,
)
device_tests = executable(
  'device_tests',
  '../runtime/random_program.cpp',
  'graphs.cpp',
  'large_calls.cpp',
  'late_faults.cpp',
  'long_runs.cpp',
  'transfers.cpp',
  kwargs: test_program,
)
test('device', device_tests, env: device_environment, depends: mock_device, timeout: 120)
