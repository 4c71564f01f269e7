tensor_tests = files('state_test.cpp', 'view_test.cpp')
if eigen_dep.found()
  tensor_tests += files('eigen_test.cpp')
endif
test('tensor', executable('tensor_tests', tensor_tests, dependencies: [test_dep, eigen_dep], override_options: as_one_unit))
