compiler = [cpp.cmd_array()[-1], '-I' + meson.project_source_root() / 'include', get_option('cpp_args')]

test('compile errors', python, args: [files('compile_errors_test.py'), compiler], timeout: 600)
test('headers alone', python, args: [files('headers_test.py'), compiler], timeout: 2400, is_parallel: false, suite: 'full')
test(
  'released examples',
  python,
  args: [files('released_examples_test.py'), meson.project_build_root()],
  env: python_tests,
  timeout: 1200,
  is_parallel: false,
  suite: 'full',
)
test('layers', python, args: files('layers_test.py'))
test('docs', python, args: files('docs_test.py'))

# A definition that lacks HOOKLINE_INLINE would be in both of these header-only files.
executable('two_units', 'second_unit.cpp', objects: fast_math_trainer.extract_all_objects(recursive: true), dependencies: hookline_dep)

test('tour', python, args: [files('runs_in_scratch.py'), tour])
test('first program', python, args: [files('runs_in_scratch.py'), first_program])

# It caps its own memory, which leaves no room for a sanitizer's.
if get_option('b_sanitize') == 'none'
  test('limits', executable('limits_test', 'limits_test.cpp', dependencies: test_dep))
endif
