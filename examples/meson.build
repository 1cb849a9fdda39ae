subdir('hello')
subdir('edge-recommender')
# The others need packages beyond the library's own.
if meson.is_cross_build()
  subdir_done()
endif

subdir('common')
subdir('text-classifier')
subdir('semantic-search')
subdir('neural-image')
subdir('nerf')
subdir('gcn')
subdir('fashion-mnist')
subdir('edge-trainer')
