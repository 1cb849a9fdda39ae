nerf = executable(
  'nerf',
  'camera.cpp',
  'field.cpp',
  'main.cpp',
  'rays.cpp',
  'space.cpp',
  'toy_scene.cpp',
  'transforms.cpp',
  dependencies: [command_line_dep, image_dep, dependency('nlohmann_json', include_type: 'system')],
)
