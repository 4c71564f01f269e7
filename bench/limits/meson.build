executable('scaling', 'scaling.cpp', dependencies: bench_dep, kwargs: bench_options)
