hooks_sources = files('guard_test.cpp', 'monitor_test.cpp', 'reporting_test.cpp', 'tensorflow_traces_test.cpp')
test('hooks', executable('hooks_tests', hooks_sources, dependencies: test_dep, override_options: as_one_unit))
