# This folder needs nothing but the library, so that a cross build can take it alone.
edge_library = static_library(
  'edge',
  'catalog.c',
  'history.c',
  'model.c',
  'recommender.c',
  'vector_format.c',
  'workspace.c',
  include_directories: public_include,
)
edge_dep = declare_dependency(link_with: edge_library, include_directories: '.')

edge_sources = files('commands.c', 'demo.c', 'lock.c', 'main.c')
# For the lock's calls, which C99 lacks.
edge_flags = ['-D_DEFAULT_SOURCE', '-D_DARWIN_C_SOURCE']
edge_recommender = executable('edge-recommender', edge_sources, c_args: edge_flags, dependencies: [edge_dep, strewn_dep])
edge_recommender_static = executable(
  'edge-recommender-static',
  edge_sources,
  c_args: edge_flags,
  dependencies: [edge_dep, strewn_static_dep],
  build_by_default: false,
)
