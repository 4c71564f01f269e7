if eigen_dep.found()
  replicas_tests = executable(
    'replicas_tests',
    files(
      'agreement_test.cpp',
      'averaging_test.cpp',
      'deciding_test.cpp',
      'one_result_test.cpp',
      'parts_test.cpp',
      'saving_test.cpp',
      'spare_replicas_test.cpp',
    ),
    dependencies: [test_dep, eigen_dep],
    override_options: as_one_unit,
  )
  test('replicas', replicas_tests, timeout: 300)
else
  test('replicas', skip, args: 'Eigen')
endif

if mpi_dep.found()
  mpi_jobs = executable('mpi_jobs', 'mpi_jobs.cpp', dependencies: [hookline_compiled_dep, mpi_dep])
  test('replicas on MPI', python, args: [files('mpi_test.py'), mpi_jobs], env: python_tests, timeout: 300, is_parallel: false)
else
  test('replicas on MPI', skip, args: 'Open MPI')
endif

if mpi_dep.found() and is_variable('replicas_example')
  example_arguments = [files('example_test.py'), replicas_example]
  test('replicas example', python, args: example_arguments, env: python_tests, timeout: 300, is_parallel: false)
else
  test('replicas example', skip, args: 'Open MPI, Eigen or zlib')
endif

if mpi_dep.found() and torch_dep.found()
  torch_trainer = executable(
    'torch_trainer',
    'torch_trainer.cpp',
    dependencies: [hookline_compiled_dep, mpi_dep, torch_dep],
    override_options: ['optimization=0'],
  )
  torch_environment = python_tests
  torch_environment.set('OMP_NUM_THREADS', '1')
  test('LibTorch on MPI', python, args: [files('torch_test.py'), torch_trainer], env: torch_environment, timeout: 300, is_parallel: false)
else
  test('LibTorch on MPI', skip, args: 'Open MPI or LibTorch')
endif
