# run.py builds arrays.cpp itself, with each compiler. It is here for the linter.
if eigen_dep.found()
  executable('arrays', 'arrays.cpp', dependencies: [bench_dep, eigen_dep], kwargs: bench_options)
endif
if torch_dep.found()
  executable('torch_tensors', 'torch_tensors.cpp', dependencies: [bench_dep, torch_dep], kwargs: bench_options)
endif
