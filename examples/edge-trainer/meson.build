edge_trainer = executable(
  'edge-trainer',
  'main.cpp',
  'numbers.cpp',
  'ratings.cpp',
  'replay.cpp',
  dependencies: [command_line_dep, edge_dep],
)
