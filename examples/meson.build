subdir('common')
subdir('hello')
subdir('text-classifier')
