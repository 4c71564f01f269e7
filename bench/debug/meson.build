executable('probes', 'probes.cpp', dependencies: bench_dep, kwargs: bench_options)
