edge_trainer = executable(
  'edge-trainer',
  'main.cpp',
  'ratings.cpp',
  'replay.cpp',
  dependencies: [command_line_dep, edge_dep],
)
