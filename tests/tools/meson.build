# What the tests, the examples and the benchmarks use besides hookline's own dependencies.

fs = import('fs')
tools = get_option('tools')
optional_tools = get_option('optional_tools')

add_project_arguments('-Wshadow', '-Wconversion', '-Wno-sign-conversion', language: 'cpp')

eigen_dep = dependency('eigen3', include_type: 'system', required: optional_tools)
zlib_dep = dependency('zlib', required: optional_tools)
png_dep = dependency('libpng', include_type: 'system', required: optional_tools)
mpi_dep = dependency('ompi-c', include_type: 'system', required: optional_tools)

python = find_program('python3')
readers_python = find_program(tools / 'readers/bin/python', required: optional_tools)
torch_python = find_program(tools / 'torch/bin/python', required: optional_tools)

# With -I or -isystem, this environment's fmt would be chosen over the system's.
torch_root = tools / 'torch'
torch_dep = dependency('', required: false)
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
