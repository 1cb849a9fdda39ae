test(
  'compatibility',
  pytest,
  args: pytest_options + files('test_releases.py'),
  env: test_environment,
  depends: [libstrewn, text_classifier, edge_recommender],
  timeout: 120,
)
