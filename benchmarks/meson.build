# Loaded by harness/native.py.
shared_module(
  'strewn-bench',
  'native/streaming_copy.cpp',
  'native/timed_calls.cpp',
  dependencies: [strewn_dep, dependency('threads')],
)
