nerf = executable(
  'nerf',
  'field.cpp',
  'main.cpp',
  'marcher.cpp',
  'toy_scene.cpp',
  'transforms.cpp',
  dependencies: [command_line_dep, image_dep, dependency('nlohmann_json', include_type: 'system')],
)
