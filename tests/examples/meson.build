pytest = find_program('pytest-3', 'pytest', required: false)

if not get_option('examples')
  subdir_done()
elif not pytest.found()
  test('examples', find_program('sh'), args: ['-c', 'echo "SKIPPED: pytest is missing"; exit 77'])
  subdir_done()
endif

chosen = get_option('b_sanitize') == 'none' ? [] : ['-m', 'not long']
topics = ['hello', 'commands', 'tables', 'texts', 'model_files', 'accuracy', 'dev']
topics += ['edge_recommender', 'edge_trainer']
programs = [hello, text_classifier, neural_image, nerf, gcn, fashion_mnist, edge_recommender, edge_trainer]
foreach topic : topics + ['neural_image', 'nerf', 'gcn', 'fashion_mnist', 'devices']
  test(
    'examples-' + topic,
    pytest,
    args: ['-qrs', '-p', 'no:cacheprovider', files('test_@0@.py'.format(topic))] + chosen,
    env: {'STREWN_BUILD_DIR': meson.project_build_root()},
    depends: [programs, providers, mock_device],
    suite: 'examples',
    timeout: 300,
  )
endforeach
