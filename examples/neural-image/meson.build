neural_image = executable('neural-image', 'main.cpp', dependencies: [command_line_dep, image_dep])
