session_sources = files(
  'boundary_test.cpp',
  'cadence_test.cpp',
  'checkpointer_test.cpp',
  'consensus_test.cpp',
  'coordinator_test.cpp',
  'ending_test.cpp',
  'fenced_test.cpp',
  'foreign_state_test.cpp',
  'framework_loop_test.cpp',
  'frozen_test.cpp',
  'interruption_test.cpp',
  'manual_test.cpp',
  'outputs_test.cpp',
  'pacing_test.cpp',
  'relaunch_test.cpp',
  'resume_test.cpp',
  'rollback_test.cpp',
  'scheduler_test.cpp',
  'setup_draws_test.cpp',
)
test('session', executable('session_tests', session_sources, dependencies: test_dep, override_options: as_one_unit))

foreach mode, library : {'compiled': hookline_compiled_dep, 'header_only': hookline_dep}
  counting = executable(
    'quiet_step_allocations_' + mode,
    'quiet_step_allocations.cpp',
    dependencies: library,
    include_directories: test_includes,
  )
  test('a quiet step allocates nothing, ' + mode.replace('_', '-'), counting)
endforeach

# It is header-only, so that the library's own code is built with -ffast-math too.
fast_math_trainer = executable(
  'fast_math_trainer',
  'fast_math_trainer.cpp',
  dependencies: hookline_dep,
  cpp_args: '-ffast-math',
  override_options: ['optimization=2'],
)
killed = [files('killed_process_test.py'), fast_math_trainer]
test('killed process', python, args: [killed, '60'], env: python_tests, timeout: 300)
test('killed process, 1,000 times', python, args: [killed, '1000'], env: python_tests, timeout: 1200, suite: 'full')
