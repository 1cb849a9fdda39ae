project('consumer', 'c')
strewn = dependency('strewn', version: '>=0.1')
foreach name : ['hello', 'providers']
  executable(name, name + '.c', dependencies: strewn)
endforeach
