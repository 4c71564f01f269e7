test('state', executable('state_tests', files('state_test.cpp'), dependencies: test_dep, override_options: as_one_unit))
