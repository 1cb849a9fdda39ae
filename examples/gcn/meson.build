gcn = executable('gcn', 'graph_folder.cpp', 'main.cpp', dependencies: command_line_dep)
