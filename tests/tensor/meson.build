test('tensor', executable('tensor_tests', files('narrowing_test.cpp', 'view_test.cpp'), dependencies: test_dep, override_options: as_one_unit))
