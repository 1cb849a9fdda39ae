chosen = sanitized ? ['-m', 'not long'] : []
topics = ['hello', 'commands', 'tables', 'texts', 'model_files', 'accuracy', 'dev']
topics += ['edge_recommender', 'edge_vector_format', 'edge_trainer', 'manual', 'semantic_search']
# It looks into the process, which a sanitizer changes.
topics += sanitized ? [] : ['edge_footprint']
programs = [hello, text_classifier, semantic_search, neural_image, nerf, gcn, fashion_mnist, edge_recommender, edge_trainer]
foreach topic : topics + ['neural_image', 'nerf', 'gcn', 'fashion_mnist', 'devices']
  test(
    'examples-' + topic,
    pytest,
    args: pytest_options + files('test_@0@.py'.format(topic)) + chosen,
    env: {'STREWN_BUILD_DIR': meson.project_build_root()},
    depends: [programs, providers, mock_device],
    suite: 'examples',
    timeout: 300,
  )
endforeach
