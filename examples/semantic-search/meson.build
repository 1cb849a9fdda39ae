semantic_search = executable('semantic-search', 'corpus.cpp', 'main.cpp', dependencies: command_line_dep)
