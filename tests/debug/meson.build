debug_sources = files('cli_test.cpp', 'dump_test.cpp', 'hunt_test.cpp', 'profiler_test.cpp', 'prompt_test.cpp')
test('debug', executable('debug_tests', debug_sources, dependencies: test_dep, override_options: as_one_unit))

if readers_python.found()
  test('planted fault', readers_python, args: [files('example_test.py'), planted_fault, browse_dumps], env: python_tests)
else
  test('planted fault', skip, args: 'NumPy and safetensors')
endif
