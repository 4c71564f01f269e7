first_program = executable('first_program', 'first_program.cpp', dependencies: hookline_compiled_dep)

checkpoint_tool = executable('checkpoint_tool', 'checkpoint_tool.cpp', dependencies: hookline_compiled_dep)

every_kind = executable('every_kind', 'every_kind.cpp', dependencies: hookline_compiled_dep)
read_run = executable('read_run', 'read_run.cpp', dependencies: hookline_compiled_dep)

if torch_dep.found()
  # Nearly all the time goes into compiling LibTorch's inline code.
  torch_models = executable(
    'torch_models',
    'torch_models.cpp',
    dependencies: [hookline_compiled_dep, torch_dep],
    override_options: ['optimization=0'],
  )
endif

if torch_dep.found() and zlib_dep.found()
  torch_fashion_mnist = executable(
    'torch_fashion_mnist',
    'torch_fashion_mnist.cpp',
    dependencies: [hookline_compiled_dep, torch_dep, zlib_dep],
  )
endif

if eigen_dep.found() and zlib_dep.found()
  # These train on real data, so they are optimised whatever the build type.
  on_fashion_mnist = {'dependencies': [hookline_compiled_dep, eigen_dep, zlib_dep], 'override_options': ['optimization=2']}
  fashion_mnist = executable('fashion_mnist', 'fashion_mnist.cpp', kwargs: on_fashion_mnist)
  estimator_example = executable('estimator', 'estimator.cpp', kwargs: on_fashion_mnist)
endif

planted_fault = executable('planted_fault', 'planted_fault.cpp', dependencies: hookline_compiled_dep)
browse_dumps = executable('browse_dumps', 'browse_dumps.cpp', dependencies: hookline_compiled_dep)

if eigen_dep.found() and zlib_dep.found()
  # The tests choose among Open MPI's transports, but the example runs on MPICH too.
  any_mpi_dep = mpi_dep.found() ? mpi_dep : dependency('mpich', include_type: 'system', required: false)
  replicas_example = executable(
    'replicas',
    'replicas.cpp',
    dependencies: [hookline_compiled_dep, eigen_dep, zlib_dep, any_mpi_dep],
    cpp_args: any_mpi_dep.found() ? '-DWITH_MPI' : [],
    override_options: ['optimization=2'],
  )
endif
tour = executable('tour', 'tour.cpp', dependencies: hookline_compiled_dep)

if ensmallen_dep.found()
  ensmallen_example = executable('ensmallen', 'ensmallen.cpp', dependencies: [hookline_compiled_dep, ensmallen_dep])
endif
