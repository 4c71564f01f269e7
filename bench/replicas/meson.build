if mpi_dep.found()
  executable('replicas', 'replicas.cpp', dependencies: [bench_dep, mpi_dep], kwargs: bench_options)
endif
