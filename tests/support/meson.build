support_tests = files('crc32c_test.cpp', 'file_test.cpp', 'json_test.cpp', 'log_test.cpp', 'parallel_test.cpp', 'portability_test.cpp', 'regex_test.cpp')
test('support', executable('support_tests', support_tests, dependencies: test_dep, override_options: as_one_unit))
