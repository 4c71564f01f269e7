exchange = executable('exchange', 'exchange.cpp', dependencies: hookline_compiled_dep)

# platforms_test.py builds it. It is here for the linter.
if eigen_dep.found()
  executable('every_part', 'every_part.cpp', dependencies: [hookline_compiled_dep, eigen_dep], build_by_default: false)
endif

test(
  'platforms',
  python,
  args: [files('platforms_test.py'), exchange, implementation, optional_tools.enabled() ? ['--all'] : []],
  env: {'HOOKLINE_TOOLS': tools, 'PYTHONDONTWRITEBYTECODE': '1'},
  timeout: 1200,
  is_parallel: false,
)
