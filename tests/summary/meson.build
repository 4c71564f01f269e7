summary_sources = files(
  'awkward_runs_test.cpp',
  'csv_writer_test.cpp',
  'event_file_writer_test.cpp',
  'histogram_test.cpp',
  'kinds_test.cpp',
  'oracle_test.cpp',
  'policies_test.cpp',
  'reader_test.cpp',
  'recording_test.cpp',
  'relaunch_test.cpp',
  'run_tail_test.cpp',
)
if png_dep.found()
  summary_sources += files('png_test.cpp')
endif

# A compiler that has no attribute for visibility hides no symbols either.
visibility = '-DHOOKLINE_STANDARD_CPP' in get_option('cpp_args') ? '' : 'hidden'

# Header-only, so that hookline's own code is built with these flags: histograms must still see what is not finite.
other_library = shared_library(
  'other_library',
  'other_library.cpp',
  dependencies: hookline_dep,
  cpp_args: '-ffast-math',
  gnu_symbol_visibility: visibility,
)

# fault_test.cpp stands between the library and these calls.
summary_wrapped = []
if not on_windows
  summary_sources += files('fault_test.cpp')
  foreach call : ['open64', 'write', 'fsync', 'close', 'unlink', 'ftruncate64']
    summary_wrapped += '-Wl,--wrap=' + call
  endforeach
endif
summary_tests = executable(
  'summary_tests',
  summary_sources,
  dependencies: [test_dep, png_dep],
  link_with: other_library,
  link_args: summary_wrapped,
  override_options: as_one_unit,
)
test('summary', summary_tests, timeout: 300)

if readers_python.found()
  test(
    'summaries in TensorBoard',
    readers_python,
    args: [files('tensorboard_test.py'), every_kind, read_run, summary_tests],
    env: python_tests,
    timeout: 600,
  )
else
  test('summaries in TensorBoard', skip, args: 'TensorBoard is not installed')
endif

# It looks for Chromium when it runs, since tests/run installs that after the first configuration.
if readers_python.found()
  test(
    'audio in Chromium',
    readers_python,
    args: [files('browser_test.py'), every_kind],
    env: python_tests,
    timeout: 600,
    suite: 'full',
  )
else
  test('audio in Chromium', skip, args: 'TensorBoard is not installed', suite: 'full')
endif
