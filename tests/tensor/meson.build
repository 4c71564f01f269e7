tensor_tests = files('convert_test.cpp', 'narrowing_test.cpp', 'view_test.cpp')
test('tensor', executable('tensor_tests', tensor_tests, dependencies: test_dep, override_options: as_one_unit))
