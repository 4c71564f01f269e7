# The first of these tests stands between the library and these calls.
if on_windows
  fault_tests = ['windows_fault_test.cpp']
  wrapping = '-Wl,--wrap=__imp_'
  calls = [
    'CreateDirectoryW', 'CreateFileW', 'FindFirstFileW', 'FlushFileBuffers', 'GetFileInformationByHandle', 'LockFileEx',
    'MapViewOfFile', 'MoveFileExW', 'WriteFile',
  ]
else
  fault_tests = ['fault_test.cpp', 'large_file_test.cpp']
  wrapping = '-Wl,--wrap='
  calls = [
    'close', 'fcntl64', 'flock', 'fstat64', 'fsync', 'ftruncate64', 'gethostname', 'madvise', 'mmap64', 'open64',
    'opendir', 'pread64', 'pwrite64', 'readdir64', 'rename', 'stat64', 'unlink', 'write',
  ]
endif
wrapped = []
foreach call : calls
  wrapped += wrapping + call
endforeach

checkpoint_tests = executable(
  'checkpoint_tests',
  files(
    'failing_disk_test.cpp',
    fault_tests,
    'file_test.cpp',
    'held_directory_test.cpp',
    'manual_test.cpp',
    'pretrained_test.cpp',
    'restore_test.cpp',
    'retention_test.cpp',
    'store_test.cpp',
  ),
  dependencies: [test_dep, cpp.find_library('dl', required: false)],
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
