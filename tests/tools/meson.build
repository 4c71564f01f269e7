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
