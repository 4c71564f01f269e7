training_tests = executable(
  'training_tests',
  files(
    'estimator_test.cpp',
    'paths_test.cpp',
    'preset_test.cpp',
    'relaunch_property_test.cpp',
    'released_runs_test.cpp',
    'resume_check_test.cpp',
    'shared_summaries_test.cpp',
  ),
  dependencies: test_dep,
  override_options: as_one_unit,
)
test('training', training_tests, timeout: 120)

if readers_python.found() and eigen_dep.found() and zlib_dep.found()
  examples_test = [files('examples_test.py'), fashion_mnist, estimator_example]
  test('training examples', readers_python, args: examples_test, env: python_tests, timeout: 600)
  test(
    'main example at full length',
    readers_python,
    args: [examples_test, '--full'],
    env: python_tests,
    timeout: 900,
    suite: 'full',
  )
else
  test('training examples', skip, args: 'TensorBoard, Eigen or zlib')
endif
