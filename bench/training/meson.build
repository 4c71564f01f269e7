executable('training', 'training.cpp', dependencies: bench_dep, kwargs: bench_options)
