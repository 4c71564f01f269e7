hooks_tests = executable(
  'hooks_tests',
  files(
    'evaluation_test.cpp',
    'guard_test.cpp',
    'last_step_test.cpp',
    'manual_test.cpp',
    'monitor_test.cpp',
    'moving_average_test.cpp',
    'reporting_test.cpp',
    'schedule_test.cpp',
    'tensorflow_traces_test.cpp',
    'user_written_test.cpp',
    'watchers_test.cpp',
  ),
  dependencies: [test_dep, eigen_dep],
  cpp_args: eigen_dep.found() ? ['-DHOOKLINE_TESTS_HAVE_EIGEN'] : [],
  override_options: as_one_unit,
)
test('hooks', hooks_tests, timeout: 120)
