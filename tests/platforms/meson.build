exchange = {'sources': 'exchange.cpp', 'override_options': quick}
executable('exchange', kwargs: exchange, dependencies: strewn_dep, link_args: wasm ? in_node : [])
if posix
  # With no loader and no shared library, its system calls are all its own.
  executable(
    'exchange-static',
    kwargs: exchange,
    dependencies: strewn_static_dep,
    link_args: '-static',
    build_by_default: false,
  )
endif
