state_tests = files('kinds_test.cpp', 'lerp_test.cpp', 'state_test.cpp', 'walk_test.cpp')
test('state', executable('state_tests', state_tests, dependencies: test_dep, override_options: as_one_unit))
