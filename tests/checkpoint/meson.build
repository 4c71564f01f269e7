# fault_test.cpp stands between the library and these calls.
wrapped = []
foreach call : ['open64', 'pwrite64', 'fsync', 'close', 'rename', 'unlink', 'flock', 'madvise']
  wrapped += '-Wl,--wrap=' + call
endforeach

checkpoint_tests = executable(
  'checkpoint_tests',
  files('fault_test.cpp', 'file_test.cpp', 'manual_test.cpp', 'restore_test.cpp', 'store_test.cpp'),
  dependencies: test_dep,
  link_args: wrapped,
  override_options: as_one_unit,
)
test('checkpoint', checkpoint_tests, timeout: 300)

if torch_python.found()
  test(
    'checkpoint with Python',
    torch_python,
    args: [files('python_test.py'), checkpoint_tests, checkpoint_tool],
    env: python_tests,
    timeout: 120,
  )
else
  test('checkpoint with Python', skip, args: 'PyTorch and safetensors')
endif
