# This folder needs nothing but the library, so that a cross build can take it alone.
edge_library = static_library('edge', 'recommender.c', 'shelf.c', 'storage.c', include_directories: public_include)
edge_dep = declare_dependency(link_with: edge_library, include_directories: '.')

edge_sources = files('commands.c', 'demo.c', 'main.c')
edge_recommender = executable('edge-recommender', edge_sources, dependencies: [edge_dep, strewn_dep])
edge_recommender_static = executable(
  'edge-recommender-static',
  edge_sources,
  dependencies: [edge_dep, strewn_static_dep],
  build_by_default: false,
)
