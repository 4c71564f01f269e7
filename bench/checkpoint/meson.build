executable('saves', 'saves.cpp', dependencies: bench_dep, kwargs: bench_options)
