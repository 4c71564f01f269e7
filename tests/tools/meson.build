# What the tests, the examples and the benchmarks use besides hookline's own dependencies.

fs = import('fs')
tools = get_option('tools')
optional_tools = get_option('optional_tools')
on_windows = host_machine.system() == 'windows'
absent = dependency('', required: false)

eigen_dep = dependency('eigen3', include_type: 'system', required: optional_tools)
zlib_dep = dependency('zlib', required: optional_tools)
png_dep = dependency('libpng', include_type: 'system', required: optional_tools)
mpi_dep = dependency('ompi-c', include_type: 'system', required: optional_tools)

python = find_program('python3')
readers_python = find_program(tools / 'readers/bin/python', required: optional_tools)
torch_python = find_program(tools / 'torch/bin/python', required: optional_tools)

# With -I or -isystem, this environment's fmt would be chosen over the system's.
torch_root = tools / 'torch'
torch_dep = absent
if optional_tools.require(fs.exists(torch_root / 'lib/libtorch_cpu.so'), error_message: 'no LibTorch in ' + torch_root).allowed()
  torch_dep = declare_dependency(
    compile_args: ['-idirafter' + torch_root / 'include', '-idirafter' + torch_root / 'include/torch/csrc/api/include'],
    link_args: [
      torch_root / 'lib/libtorch_cpu.so',
      torch_root / 'lib/libc10.so',
      torch_root / 'lib/libstdc++.so.6',
      '-Wl,-rpath,' + torch_root / 'lib',
    ],
  )
endif

cuda_headers = tools / 'cuda/targets/x86_64-linux/include'
cuda_dep = fs.exists(cuda_headers) ? declare_dependency(compile_args: '-isystem' + cuda_headers) : absent

# These have no test to skip. Where they are installed, the programs that use them are built or linted.
ensmallen_dep = absent
if fs.exists(tools / 'ensmallen/include')
  no_libraries = ['-DARMA_DONT_USE_WRAPPER', '-DARMA_DONT_USE_BLAS', '-DARMA_DONT_USE_LAPACK']
  ensmallen_dep = declare_dependency(compile_args: ['-idirafter' + tools / 'ensmallen/include', no_libraries])
endif

tensorflow_root = tools / 'tensorflow'
tensorflow_dep = absent
if fs.exists(tensorflow_root / 'lib')
  tensorflow_dep = declare_dependency(
    compile_args: [
      '-isystem' + tensorflow_root / 'lib/python3.11/site-packages/tensorflow/include',
      '-isystem' + tensorflow_root / 'include',
      '-DFMT_HEADER_ONLY',
      '-DNDEBUG',
    ],
    link_args: [
      '-L' + tensorflow_root / 'lib',
      '-Wl,-rpath,' + tensorflow_root / 'lib',
      ['-ltensorflow_framework', '-lprotobuf', '-labsl_status'],
    ],
  )
endif
