hello = executable('hello', 'hello.c', dependencies: strewn_dep)
