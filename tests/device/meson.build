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
  env: device_environment,
  depends: mock_device,
  timeout: 600,
)
test(
  'device',
  executable('device_tests', 'device.cpp', dependencies: [strewn_dep, catch_main_dep], override_options: quick),
  env: device_environment,
  depends: mock_device,
)
