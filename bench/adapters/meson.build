if torch_dep.found()
  executable('torch_loop', 'torch_loop.cpp', dependencies: [bench_dep, torch_dep], kwargs: bench_options)
endif
