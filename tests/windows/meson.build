# Not one unit, since each file has <windows.h> in another place.
test('windows', executable('windows_tests', 'system_test.cpp', 'windows_h_last.cpp', dependencies: test_dep))
